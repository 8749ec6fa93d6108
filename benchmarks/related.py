"""The speed of cypher/related.cypher, of `kg related` and of publishing, in one run."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from exact import HEADERS, Exact
from graphs import real_graph
from scratch import KG, print_table, run, scratch_graph

from kg.common.cypher import statement
from kg.runs.run import Run
from kg.store.batches import Batches
from kg.store.connection import Graph
from kg.store.state import FORMAT_VERSION, read_state
from kg.store.vectors import serve

TARGET, SOURCES = "ICD10CM", ("ICD10CM", "ATC")
QUERIES, WARM_UP, COPIES, PROCESSES = 300, 1000, 11, 30
OTHERS = [
    *((system, None, QUERIES) for system in ("ICD10CM", "ATC", "HP")),
    ("ICD10PCS", "ICD10PCS", QUERIES),
    ("ICD10CM", "ATC", 50),
    ("CCSDX", "ICD10CM", 30),
    ("PHECODE", "ICD10CM", 30),
]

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
PLAIN_INDEX = """
CREATE VECTOR INDEX `plain_SYSTEM` FOR (c:SYSTEM) ON c.embedding OPTIONS {indexConfig: {
  `vector.dimensions`: $size, `vector.similarity_function`: 'euclidean',
  `vector.quantization.enabled`: false}}"""
PLAIN_SET = """
UNWIND $rows AS row MATCH (c:Concept {id: row.id})
SET c.embedding = row.embedding, c.room = row.room, c.run = 'plain'"""


def seconds(function, *arguments, **options) -> float:
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def warmed_trials(graph: Graph, exact: Exact) -> dict:
    for row in exact.draw(TARGET, QUERIES + WARM_UP)[QUERIES:]:
        graph.read("related", id=exact.ids[row], k=10, system=TARGET)
    return {source: exact.trial(graph, source, TARGET, QUERIES) for source in SOURCES}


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


def create_concepts(graph: Graph, ids: list[str]) -> None:
    """Bare ones, since only their vectors are searched."""
    graph.write("internal/create_concept_constraint")
    run(graph, "CREATE (:KgGraph {format_version: $version})", version=FORMAT_VERSION)
    for system in {key.partition(":")[0] for key in ids}:
        text = f"UNWIND $ids AS id CREATE (:Concept:{system} {{id: id, system: '{system}'}})"
        own = [key for key in ids if key.startswith(f"{system}:")]
        Batches(20_000).write(lambda part, text=text: run(graph, text, ids=part), [own], system)


def plain_publish(graph: Graph, exact: Exact) -> None:
    for system in np.unique(exact.systems):
        run(graph, PLAIN_INDEX.replace("SYSTEM", system), size=exact.vectors.shape[1])
    run(graph, "CALL db.awaitIndexes()")
    for start in range(0, len(exact.ids), 1000):
        part = slice(start, start + 1000)
        columns = exact.ids[part], exact.vectors[part].tolist(), exact.room[part].tolist()
        rows = [{"id": a, "embedding": b, "room": c} for a, b, c in zip(*columns, strict=True)]
        run(graph, PLAIN_SET, rows=rows)


def publish_seconds(exact: Exact, settings: dict) -> dict[str, float]:
    """Each onto the same concepts, in a new database."""
    ways = {
        "kg": lambda graph: serve(graph, settings, exact.ids, exact.vectors),
        "plain": lambda graph: plain_publish(graph, exact),
    }
    taken = {}
    for way, publish in ways.items():
        with scratch_graph() as graph:
            create_concepts(graph, exact.ids)
            taken[way] = seconds(publish, graph)
    return taken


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
        settings, saved = read_state(graph).served_run(), Run.open("default").embeddings
        exact = Exact(saved.concepts["id"].to_list(), saved.node.numpy(), settings["curvature"])
        trials = warmed_trials(graph, exact)
        scans = {
            s: [scan_seconds(graph, exact, s, scan) for scan in SCANS.values()] for s in SOURCES
        }
        others = [(a, b or "all", *exact.trial(graph, a, b, n).cells()) for a, b, n in OTHERS]
        process = process_seconds(graph, exact)
    rows = [(source, TARGET, *trial.cells()) for source, trial in trials.items()]
    print_table(("From", "Into", *HEADERS), rows + others)
    rows = [
        (source, *(f"{s:.2f} s, {s / trials[source].median:.0f} times as long" for s in times))
        for source, times in scans.items()
    ]
    print_table(
        ("Into ICD10CM from", *(f"A scan in {kind}, against the stored list" for kind in SCANS)),
        rows,
    )

    publishing = publish_seconds(exact, settings)
    compared = {
        "`kg related` as a process, and a bare script": list(process.values()),
        f"Publishing {len(exact.ids):,} vectors, and plain `SET`": list(publishing.values()),
    }
    rows = [(name, f"{a:.3g} s", f"{b:.3g} s", f"{a / b:.2f}") for name, (a, b) in compared.items()]
    print_table(("", "`kg`", "The plain way", "Ratio"), rows)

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
