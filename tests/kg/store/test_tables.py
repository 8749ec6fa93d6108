import re

import polars as pl
import pytest

from kg.store import tables
from tests.helpers import ATC, ROOT, cypher, load_files, snapshot


def test_a_page_is_bounded_by_its_edges_too(loaded, monkeypatch):
    whole, read, rows = tables.read_contents(loaded), type(loaded).read, []

    def counting(graph, name, **parameters):
        (row,) = read(graph, name, **parameters)
        if name == "internal/read_page":
            rows.append(len(row["id"]) + sum(len(group["start"]) for group in row["edges"]))
        return [row]

    monkeypatch.setattr(tables, "_ROWS_PER_PAGE", 10)
    monkeypatch.setattr(type(loaded), "read", counting)
    paged = tables.read_contents(loaded)
    assert max(rows) <= 10 + whole.edges["start"].unique_counts().max() < sum(rows) / 3
    assert paged.concepts.sort("id").equals(whole.concepts.sort("id"))
    assert paged.edges.sort(pl.all()).equals(whole.edges.sort(pl.all()))


def test_no_statement_takes_a_type_or_a_label_from_a_value():
    """Some of the supported servers keep the first such value for every later row."""
    texts = {path.name: path.read_text() for path in (ROOT / "cypher").rglob("*.cypher")}
    assert "create_edges.cypher" in texts
    assert [name for name, text in texts.items() if re.search(r"\$(all|any)?\(", text)] == []


@pytest.mark.parametrize("first", ["IS_A", "INDICATED_FOR"])
def test_edges_that_all_got_the_first_type_are_mended_by_any_load(loaded, first):
    right = snapshot(loaded)
    cypher(
        loaded,
        f"MATCH (a)-[old:!{first}]->(b) CREATE (a)-[new:{first}]->(b) "
        "SET new = properties(old) DELETE old",
    )
    assert snapshot(loaded) != right
    load_files(loaded, ATC)
    assert snapshot(loaded) == right
