"""cypher/related.cypher against scans and among a million concepts, and `kg related` itself."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np
from exact import HEADERS, Exact, served
from graphs import real_graph
from publishing import create_concepts, seconds
from scratch import KG, print_table, run, scratch_graph

from kg.common.cypher import statement
from kg.store.connection import Graph
from kg.store.vectors import serve

TARGET, SOURCES = "ICD10CM", ("ICD10CM", "ATC")
QUERIES, WARM_UP, COPIES, PROCESSES = 300, 1000, 11, 30

ROOMS = """
    UNWIND $rows AS row MATCH (node:Concept {id: row[0]}) SET node.room = row[1]"""
"""The scans get each vector's inverse conformal factor ready made."""
SCANS = {
    "float64": """
        MATCH (origin:Concept {id: $id}) WITH origin.embedding AS u
        MATCH (node:ICD10CM) WITH u, node, node.embedding AS v WHERE v IS NOT NULL
        RETURN node.id ORDER BY reduce(s = 0.0, i IN range(0, size(u) - 1) | s + (u[i] - v[i]) ^ 2)
          / node.room LIMIT 11""",
    "float32": """
        MATCH (origin:Concept {id: $id}) WITH origin.embedding AS u MATCH (node:ICD10CM)
        RETURN node.id ORDER BY (1 / vector.similarity.euclidean(u, node.embedding) - 1) / node.room
        LIMIT 11""",
}
BARE = """
import os, sys, neo4j
with neo4j.GraphDatabase.driver(sys.argv[1], auth=("neo4j", os.environ["PASSWORD"])) as driver:
    text = open(sys.argv[2]).read()
    found = driver.execute_query(text, id=sys.argv[3], k=10, system=None, database_="neo4j")
    for record in found.records:
        print(*record)
"""


def warmed_trials(graph: Graph, exact: Exact) -> dict:
    for row in exact.draw(TARGET, QUERIES + WARM_UP)[QUERIES:]:
        graph.read("related", id=exact.ids[row], k=10, system=TARGET)
    return {source: exact.trial(graph, source, TARGET, QUERIES) for source in SOURCES}


@contextmanager
def rooms_on_concepts(graph: Graph, exact: Exact) -> Iterator[None]:
    rows = np.flatnonzero(exact.systems == TARGET)
    run(graph, ROOMS, rows=[[exact.ids[row], float(exact.room[row])] for row in rows])
    try:
        yield
    finally:
        run(graph, ROOMS, rows=[[exact.ids[row], None] for row in rows])


def scan_seconds(graph: Graph, exact: Exact, source: str, scan: str) -> float:
    return median(seconds(run, graph, scan, id=exact.ids[row]) for row in exact.draw(source, 3))


def process_seconds(graph: Graph, exact: Exact) -> dict[str, float]:
    taken: dict[str, list[float]] = {"kg": [], "bare": []}
    options = {"check": True, "stdout": subprocess.DEVNULL}
    options["env"] = os.environ | {"PASSWORD": graph.address.password}
    with tempfile.TemporaryDirectory() as folder:
        (query := Path(folder, "related.cypher")).write_text(statement("related"), encoding="utf-8")
        for code in (exact.ids[row] for row in exact.draw(TARGET, PROCESSES)):
            bare = [sys.executable, "-c", BARE, graph.address.uri, query, code]
            for way, command in (("kg", [*KG, "related", code]), ("bare", bare)):
                taken[way].append(seconds(subprocess.run, command, **options))
    return {way: median(times) for way, times in taken.items()}


def enlarged(exact: Exact, curvature: float) -> Exact:
    """The drugs, and copies of ICD-10-CM that are each turned a little, so that they mingle."""
    chance, size = np.random.default_rng(0), exact.vectors.shape[1]
    drugs, codes = (np.flatnonzero(exact.systems == system) for system in ("ATC", TARGET))
    ids, parts = [exact.ids[row] for row in drugs], [exact.vectors[drugs]]
    for copy in range(COPIES):
        turn, signs = np.linalg.qr(
            np.eye(size) + 0.5 * chance.normal(size=(size, size)) / size**0.5
        )
        parts.append(exact.vectors[codes] @ (turn * np.sign(signs.diagonal())))
        ids += [f"{exact.ids[row]}/{copy}" for row in codes]
    return Exact(ids, np.concatenate(parts), curvature)


def main() -> None:
    with real_graph("everything", "default") as graph:
        settings, exact = served(graph)
        trials = warmed_trials(graph, exact)
        with rooms_on_concepts(graph, exact):
            scans = {
                s: [scan_seconds(graph, exact, s, scan) for scan in SCANS.values()] for s in SOURCES
            }
        kg, bare = process_seconds(graph, exact).values()
    rows = [
        (source, *(f"{s:.2f} s, {s / trials[source].median:.0f} times as long" for s in times))
        for source, times in scans.items()
    ]
    print_table(
        ("Into ICD10CM from", *(f"A scan in {kind}, against the stored list" for kind in SCANS)),
        rows,
    )
    print_table(
        ("`kg related` as a process", "A bare script", "Ratio"),
        [(f"{kg:.3g} s", f"{bare:.3g} s", f"{kg / bare:.2f}")],
    )

    exact = enlarged(exact, settings["curvature"])
    with scratch_graph() as graph:
        create_concepts(graph, exact.ids)
        serve(graph, settings, exact.ids, exact.vectors)
        large = warmed_trials(graph, exact)
    rows = [
        (s, *trial.cells(), f"{trial.median / trials[s].median:.2f}") for s, trial in large.items()
    ]
    print_table((f"Among {len(exact.ids):,} concepts, from", *HEADERS, "Times as long"), rows)


if __name__ == "__main__":
    main()
