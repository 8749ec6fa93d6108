"""A Neo4j of the benchmark's own, so that no benchmark can touch the user's graph."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import neo4j
import psutil

from kg.server.local import LocalServer
from kg.store.connection import Graph, Rows, connect

KG = sys.executable, Path(__file__).parent.parent / "cli.py"


@contextmanager
def graph_in(home: Path | str) -> Iterator[Graph]:
    """Commands that are started meanwhile use it too."""
    os.environ["KG_HOME"] = str(home)
    os.environ.pop("NEO4J_URI", None)
    try:
        with connect() as graph:
            yield graph
    finally:
        LocalServer().stop()


@contextmanager
def scratch_graph() -> Iterator[Graph]:
    with tempfile.TemporaryDirectory() as home, graph_in(home) as graph:
        yield graph


def run(graph: Graph, text: str, **parameters: object) -> Rows:
    return graph.execute(text, parameters, neo4j.RoutingControl.WRITE)


def wipe(graph: Graph) -> None:
    run(graph, "DROP CONSTRAINT kg_concept_id IF EXISTS")
    run(graph, "DROP INDEX kg_concept_text IF EXISTS")
    for pattern in ("()-[x]->()", "(x)"):
        while run(graph, f"MATCH {pattern} WITH x LIMIT 20000 DELETE x RETURN 1 LIMIT 1"):
            pass


def measure(*arguments: object) -> tuple[float, list[float], dict]:
    """Runs kg. Seconds; the peak GB of kg, of Neo4j and of both at one time; and its JSON."""
    server = psutil.Process(LocalServer().running().pid)
    print(f"  kg {arguments[0]}", file=sys.stderr, flush=True)
    as_json = arguments[0] not in ("demo", "publish")
    command = [*KG, *map(str, arguments), *["--json"] * as_json]
    peaks, started = [0.0, 0.0, 0.0], time.perf_counter()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = psutil.Popen(command, stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                now = [item.memory_info().rss / 1e9 for item in (process, server)]
                peaks = list(map(max, peaks, [*now, sum(now)]))
            time.sleep(0.05)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"kg {arguments[0]} failed: {errors.read().decode()[-2000:]}")
        output.seek(0)
        return time.perf_counter() - started, peaks, json.load(output) if as_json else {}


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    cells = [[f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (headers, *cells)]
    print(lines[0], "|---" * len(headers) + "|", *lines[1:], "", sep="\n", flush=True)
