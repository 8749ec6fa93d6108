import polars as pl
import pytest

from kg.runs.basis import basis_of, changes
from kg.terminology.columns import GRAPH_CONCEPTS, GRAPH_EDGES, conformed
from kg.terminology.contents import Contents

NAMES = {f"W:{code}": code for code in ("top", "a", "b", "a1", "a1x", "b1")}
NAMES |= {"ATC:A": "drug", "PHECODE:250": "diabetes"}
TREE = ["W:a IS_A W:top", "W:b IS_A W:top", "W:a1 IS_A W:a", "W:a1x IS_A W:a1", "W:b1 IS_A W:b"]
LINK = "ATC:A INDICATED_FOR W:b1"


def contents(edges, names=NAMES, **properties):
    concepts = pl.DataFrame({"id": list(names), "name": list(names.values()), "retired": False})
    table = pl.DataFrame([edge.split() for edge in edges], ["start", "type", "end"], orient="row")
    table = table.with_columns(**{key: pl.lit(value) for key, value in properties.items()})
    return Contents(conformed(GRAPH_CONCEPTS, [concepts]), conformed(GRAPH_EDGES, [table]))


BASIS = basis_of(contents([*TREE, LINK]))
MOVED = [*TREE[:2], "W:a1 IS_A W:b", *TREE[3:], LINK]
LINKED = {"ATC:A": "relinked", "W:b1": "relinked"}


@pytest.mark.parametrize(
    ("now", "default", "paper"),
    [
        (contents([LINK, *TREE]), {}, {}),
        (contents(MOVED), *[{"W:a1": "moved", "W:a1x": "moved"}] * 2),
        (contents(TREE), LINKED, {}),
        (contents([*TREE, LINK, "W:a1x IS_A W:b"]), {"W:a1x": "relinked"}, {"W:a1x": "moved"}),
        (
            contents([*TREE, LINK], NAMES | {"W:b": "other"}),
            {"W:b": "renamed"},
            {"W:b": "renamed", "W:b1": "moved"},
        ),
        (contents([*TREE, LINK, "W:a MAPS_TO PHECODE:250"]), {}, {}),
        (contents([*TREE, LINK, "W:a MAPS_TO W:new"], NAMES | {"W:new": "new"}), {}, {}),
        (contents([*TREE, LINK, "W:a CO_OCCURS_WITH W:b"], stratum="all", npmi=0.2), {}, {}),
        (
            contents([*TREE, LINK, "W:a CO_OCCURS_WITH W:b"], stratum="all", npmi=0.3),
            {"W:a": "relinked", "W:b": "relinked"},
            {},
        ),
    ],
)
def test_only_what_a_recipe_learned_from_makes_its_vectors_stale(now, default, paper):
    assert changes(BASIS, now, True, "node") == default
    assert changes(BASIS, now, False, "path") == paper


@pytest.mark.parametrize(
    "edge", ["W:a MAPS_TO PHECODE:250", "W:a CO_OCCURS_WITH W:b", "W:a CATEGORY_CO_OCCURS_WITH W:b"]
)
def test_a_run_of_everything_is_stale_after_a_phecodes_map_or_a_weak_pair(edge):
    basis, now = (
        basis_of(contents(TREE), everything=True),
        contents([*TREE, edge], stratum="all", npmi=0.1),
    )
    assert changes(basis, contents(TREE), True, "node") == {}
    assert changes(basis, now, True, "node") == dict.fromkeys(edge.split()[::2], "relinked")


def test_the_scope_is_what_training_takes():
    graph = contents([*TREE, LINK])
    inside = graph.concepts.filter(graph.in_scope(["W"], ["W:a1"]))["id"]
    assert inside.to_list() == ["W:top", "W:a", "W:a1", "W:a1x"]


def test_only_the_path_grouper_gives_the_category():
    names = {key: key for key in ("ICD10CM:E11", "CCSDX:50", "AAA:1")}
    edges = ["ICD10CM:E11 GROUPED_IN CCSDX:50", "ICD10CM:E11 GROUPED_IN AAA:1"]
    before = basis_of(contents(edges[:1], names))
    assert basis_of(contents(edges, names))["category"].to_list() == ["CCSDX:50", None, None]
    later = contents(edges, names | {"AAA:1": "other"})
    assert changes(before, later, False, "path") == {"AAA:1": "renamed"}
