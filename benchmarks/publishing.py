"""Publishing the benchmark graph's vectors, against plain SET and the first release."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import released
from exact import Exact, served
from graphs import real_graph
from scratch import print_table, run, scratch_graph

from kg.store.batches import Batches
from kg.store.connection import Graph
from kg.store.state import FORMAT_VERSION
from kg.store.vectors import serve

PLAIN_INDEX = """
CREATE VECTOR INDEX `plain_SYSTEM` FOR (c:SYSTEM) ON c.embedding OPTIONS {indexConfig: {
  `vector.dimensions`: $size, `vector.similarity_function`: 'euclidean',
  `vector.quantization.enabled`: false}}"""
PLAIN_SET = """
UNWIND $rows AS row MATCH (c:Concept {id: row.id})
SET c.embedding = row.embedding, c.room = row.room, c.run = 'plain'"""
RELEASED_PUBLISH = """
import sys, time, numpy
from kg.store.connection import connect
from kg.store.vectors import serve
ids, vectors, curvature = numpy.load(sys.argv[1]).values()
with connect() as graph:
    start = time.perf_counter()
    serve(graph, {"name": "released", "curvature": float(curvature)}, ids.tolist(), vectors)
    print(time.perf_counter() - start)
"""


def seconds(function, *arguments, **options) -> float:
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def create_concepts(graph: Graph, ids: list[str]) -> None:
    """Bare ones, since only their vectors are searched."""
    graph.write("internal/create_concept_constraint")
    run(graph, "CREATE (:KgGraph {format_version: $version})", version=FORMAT_VERSION)
    for system in {key.partition(":")[0] for key in ids}:
        text = f"UNWIND $ids AS id CREATE (:Concept:{system} {{id: id, system: '{system}'}})"
        own = [key for key in ids if key.startswith(f"{system}:")]
        Batches(20_000).write(lambda part, text=text: run(graph, text, ids=part), [own], system)


@contextmanager
def bare_graph(ids: list[str]) -> Iterator[Graph]:
    """A new server with these concepts. One may be opened within another."""
    with scratch_graph() as graph:
        home = os.environ["KG_HOME"]
        try:
            create_concepts(graph, ids)
            yield graph
        finally:
            os.environ["KG_HOME"] = home


def plain_publish(graph: Graph, exact: Exact) -> None:
    for system in np.unique(exact.systems):
        run(graph, PLAIN_INDEX.replace("SYSTEM", system), size=exact.vectors.shape[1])
    run(graph, "CALL db.awaitIndexes()")
    for start in range(0, len(exact.ids), 1000):
        part = slice(start, start + 1000)
        columns = exact.ids[part], exact.vectors[part].tolist(), exact.room[part].tolist()
        rows = [{"id": a, "embedding": b, "room": c} for a, b, c in zip(*columns, strict=True)]
        run(graph, PLAIN_SET, rows=rows)


def released_publish(graph: Graph, exact: Exact, curvature: float) -> float:
    """Publish with the release's own code, and return the seconds that it took."""
    server = {"NEO4J_URI": graph.address.uri, "NEO4J_PASSWORD": graph.address.password}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "run.npz"), exact.ids, exact.vectors, curvature)
        command, environment = [sys.executable, "-c", RELEASED_PUBLISH, file], os.environ | server
        return float(subprocess.check_output(command, cwd=released.source(), env=environment))


@contextmanager
def published(settings: dict, exact: Exact) -> Iterator[tuple[Graph, Graph]]:
    """Publish in each way and print the times. Yield today's graph and the release's."""
    with bare_graph(exact.ids) as graph:
        plain = seconds(plain_publish, graph, exact)
    with bare_graph(exact.ids) as released_graph:
        before = released_publish(released_graph, exact, settings["curvature"])
        with bare_graph(exact.ids) as graph:
            now = seconds(serve, graph, settings, exact.ids, exact.vectors)
            ways = {"Plain `SET`": plain, released.RELEASE: before, "`kg`": now}
            print_table(
                (f"Publishing {len(exact.ids):,} vectors", "Seconds", "Times as fast"),
                [(way, f"{taken:.1f}", f"{plain / taken:.1f}") for way, taken in ways.items()],
            )
            yield graph, released_graph


def main() -> None:
    with real_graph("benchmark", "default") as graph:
        settings, exact = served(graph)
    with published(settings, exact):
        pass


if __name__ == "__main__":
    main()
