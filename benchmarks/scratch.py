"""A Neo4j of the benchmark's own, so that no benchmark can touch the user's graph."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import neo4j
import psutil

from kg.server.local import LocalServer
from kg.store.connection import Graph, Rows, connect


@contextmanager
def scratch_graph() -> Iterator[Graph]:
    """Commands that are started meanwhile use it too."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["KG_HOME"] = home
        os.environ.pop("NEO4J_URI", None)
        try:
            with connect() as graph:
                yield graph
        finally:
            LocalServer().stop()


def run(graph: Graph, text: str, **parameters: object) -> Rows:
    return graph.execute(text, parameters, neo4j.RoutingControl.WRITE)


def wipe(graph: Graph) -> None:
    run(graph, "DROP CONSTRAINT kg_concept_id IF EXISTS")
    for pattern in ("()-[x]->()", "(x)"):
        while run(graph, f"MATCH {pattern} WITH x LIMIT 20000 DELETE x RETURN 1 LIMIT 1"):
            pass


def measure(*arguments: object) -> tuple[float, list[float], dict]:
    """Runs kg. Seconds; the peak GB of kg, of Neo4j and of both at one time; and its JSON."""
    server = psutil.Process(LocalServer().running().pid)
    command = [sys.executable, Path(__file__).parent.parent / "cli.py", *arguments, "--json"]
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
        return time.perf_counter() - started, peaks, json.load(output)


def timed(*arguments: object) -> dict:
    seconds, (own, java, both), result = measure(*arguments)
    print(
        f"  kg {arguments[0]}: {seconds:.0f} s; GB at the peak: kg {own:.2f}, Neo4j {java:.2f}, "
        f"together {both:.2f}",
        flush=True,
    )
    return result
