import polars as pl

from kg.store import tables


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
