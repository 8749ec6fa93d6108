"""cypher/related.cypher against brute force, on points that defeat a Euclidean shortlist."""

from itertools import product

import numpy as np
import pytest
import torch

from hcoe.geometry.poincare import poincare_ball
from kg.common.cypher import statement
from kg.errors import KgError
from kg.loading.load import unload
from kg.store import vectors
from tests.helpers import cypher, load_files, poincare, serve_points

CURVATURE = 1 / 256


def awkward_points(rng, count):
    """Clusters at every depth, down to ones at the rim that float32 cannot take apart."""
    cluster = rng.integers(4, size=count)
    spread = np.array([1.0, 1e-2, 1e-4, 1e-7])[cluster, None]
    directions = rng.normal(size=(4, 32))[cluster] + spread * rng.normal(size=(count, 32))
    gap = np.where(cluster == 3, 1e-5, 10 ** rng.uniform(-1.3 * (cluster + 1), 0))
    return 16 * (1 - gap[:, None]) * directions / np.linalg.norm(directions, axis=1)[:, None]


def test_the_search_is_exact_within_and_across_systems(graph, tmp_path):
    rng = np.random.default_rng(0)
    links = [(f"A{n % 90:02}AA{n % 7:02}", f"E{n // 100:02}.{n % 100:02}") for n in range(4000)]
    (tmp_path / "links.csv").write_text("atc,icd10cm\n" + "".join(f"{a},{b}\n" for a, b in links))
    load_files(graph, tmp_path / "links.csv")
    ids = sorted({f"ATC:{a}" for a, _ in links} | {f"ICD10CM:{b}" for _, b in links})
    points = awkward_points(rng, len(ids))
    vectors.serve(graph, {"name": "awkward", "curvature": CURVATURE}, ids, points)

    ball, tensor = poincare_ball(CURVATURE), torch.tensor(points)
    for number, origin in enumerate(rng.permutation(len(ids))[:300]):
        system, k = [None, "ATC", "ICD10CM"][number % 3], 400 if number % 50 == 0 else 10
        distances = dict(zip(ids, ball.dist(tensor[origin], tensor).tolist(), strict=True))
        del distances[ids[origin]]
        nearest = sorted(d for key, d in distances.items() if key.startswith(system or ""))[:k]
        found = graph.read("related", id=ids[origin], k=k, system=system)
        assert len({row["id"] for row in found}) == k
        assert [distances[row["id"]] for row in found] == pytest.approx(nearest, rel=1e-4)
        assert [row["distance"] for row in found] == pytest.approx(nearest, rel=1e-4)


def test_the_lists_and_the_search_agree_and_a_list_survives_its_concepts(graph, tmp_path):
    """The vectors are of one radius, as the default recipe's nearly are."""
    links = [(f"A{n % 90:02}AA01", f"E{n // 100:02}.{n % 100:02}") for n in range(900)]
    for name, rows in (("some", links[::2]), ("others", links[1::2])):
        lines = "".join(f"{a},{b}\n" for a, b in rows)
        (tmp_path / f"{name}.csv").write_text(f"atc,icd10cm\n{lines}")
    load_files(graph, tmp_path)
    ids = sorted({f"ATC:{a}" for a, _ in links} | {f"ICD10CM:{b}" for _, b in links})
    drawn = np.random.default_rng(0).normal(size=(len(ids), 8))
    points = dict(zip(ids, 0.45 * drawn / np.linalg.norm(drawn, axis=1)[:, None], strict=True))
    serve_points(graph, points)

    def check(origins):
        for origin, system, k in product(
            origins, [None, "ATC", "ICD10CM"], [1, 10, 20, 21, 64, 65]
        ):
            others = [key for key in points if key != origin and key.startswith(system or "")]
            nearest = sorted(others, key=lambda key: poincare(points[origin], points[key]))[:k]
            found = graph.read("related", id=origin, k=k, system=system)
            assert [row["id"] for row in found] == nearest

    check(["ATC:A00AA01", "ICD10CM:E00.00"])
    for origin, system in product(["ATC:A00AA01", "ICD10CM:E00.00"], [None, "ATC", "ICD10CM"]):
        with graph.session() as session:
            done = session.run(f"PROFILE {statement('related')}", id=origin, k=10, system=system)
            assert hits(done.consume().profile) < 500
    unload(graph, "others")
    points = {key: points[key] for key in ids if graph.read("internal/find_concepts", ids=[key])}
    check(["ATC:A00AA01", "ICD10CM:E00.00"])


def hits(plan):
    return plan.get("dbHits", 0) + sum(map(hits, plan.get("children", ())))


def test_vectors_are_stored_as_given_whether_or_not_float32_holds_them(loaded):
    for vector in ([0.1, 0.25], [0.5, 0.25], [1e-60, 0.3]):
        serve_points(loaded, {"ATC:A": vector})
        assert loaded.read("internal/read_vectors", ids=["ATC:A"])[0]["embedding"] == vector


def test_a_concept_has_its_vector_and_nothing_else_of_the_search(loaded):
    def keys():
        return set(cypher(loaded, "MATCH (c {id: 'ATC:A'}) RETURN keys(c) AS keys")[0]["keys"])

    before = keys()
    cypher(loaded, "MATCH (c {id: 'ATC:A'}) SET c.near = [1], c.place = 16, c.room = 0.5")
    serve_points(loaded, {"ATC:A": [0.1], "ATC:H": [0.2], "CCSDX:50": [0.3]})
    assert keys() - before == {"embedding", "run"}
    vectors.withdraw(loaded)
    assert keys() == before
    assert cypher(loaded, "MATCH (aid:KgCell|KgLists) RETURN aid") == []


def test_each_id_finds_its_own_list_in_any_script(graph):
    """Python and Neo4j put some of these ids in different orders."""
    ids = [f"{s}:{a}{b}" for s in ("X", "X1", "x") for a in "aZ.9é中\uff21😀" for b in "b😀\uff21"]
    cypher(graph, "CREATE (:KgGraph {format_version: 5})")
    cypher(graph, "UNWIND $ids AS id CREATE (:Concept {id: id})", ids=ids)
    drawn = np.random.default_rng(0).uniform(-0.3, 0.3, (len(ids), 8))
    serve_points(graph, points := dict(zip(ids, drawn, strict=True)))
    for origin, u in points.items():
        nearest = sorted(ids, key=lambda key: poincare(u, points[key]))[1:3]
        assert [row["id"] for row in graph.read("related", id=origin, k=2, system=None)] == nearest


def test_fewer_concepts_than_asked_for_and_equal_ones(loaded):
    points = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 0.0]])
    run = {"name": "three", "curvature": CURVATURE}
    vectors.serve(loaded, run, ["ATC:A", "ATC:H", "CCSDX:50"], points)
    found = loaded.read("related", id="ATC:A", k=10, system=None)
    assert [(row["id"], row["distance"]) for row in found] == [
        ("ATC:H", 0),
        ("CCSDX:50", pytest.approx(32 * np.arctanh(1 / 16))),
    ]
    # Neo4j Browser's :param makes every number a float.
    assert loaded.read("related", id="ATC:A", k=1.0, system=None) == found[:1]


@pytest.mark.parametrize("value", [np.nan, np.inf, 16.0])
def test_a_vector_outside_the_ball_is_never_published(loaded, value):
    with pytest.raises(KgError, match="outside the ball"):
        vectors.serve(loaded, {"name": "x", "curvature": CURVATURE}, ["ATC:A"], np.array([[value]]))
