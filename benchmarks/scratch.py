"""A Neo4j of the benchmark's own, so that no benchmark can touch the user's graph."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import neo4j
import psutil

from kg.server.local import LocalServer
from kg.store.connection import Graph, Rows, connect

_ROOT = Path(__file__).parent.parent
KG = sys.executable, _ROOT / "cli.py"
_SAMPLE_SECONDS = 0.02


@contextmanager
def home_at(home: Path | str) -> Iterator[None]:
    """Use this KG_HOME, as do the commands that are started meanwhile, and then stop its server."""
    os.environ["KG_HOME"] = str(home)
    os.environ.pop("NEO4J_URI", None)
    for package in ("kg", "hcoe"):  # as installing does, or each command might compile them anew
        compileall.compile_dir(_ROOT / package, quiet=1)
    server = LocalServer()
    try:
        yield
    finally:
        server.stop()


@contextmanager
def graph_in(home: Path | str) -> Iterator[Graph]:
    with home_at(home), connect() as graph:
        yield graph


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
    print(f"  kg {arguments[0]}", file=sys.stderr, flush=True)
    as_json = arguments[0] not in ("demo", "publish")
    server = psutil.Process(LocalServer().running().pid)
    seconds, peaks, output = run_kg([*arguments, *["--json"] * as_json], server)
    return seconds, peaks, json.loads(output) if as_json else {}


def run_kg(
    arguments: Sequence[object], *others: psutil.Process, program: Sequence[object] = KG
) -> tuple[float, list[float], bytes]:
    """Runs kg. Seconds; the peak GB of kg, of each of `others` and of all at once; its output."""
    peaks, ended = [0.0] * (len(others) + 2), threading.Event()

    def watch(pid: int) -> None:
        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(pid), *others
            while not ended.wait(_SAMPLE_SECONDS):
                now = [item.memory_info().rss / 1e9 for item in watched]
                peaks[:] = map(max, peaks, [*now, sum(now)])

    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        command, started = [*program, *map(str, arguments)], time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        failed, seconds = process.wait(), time.perf_counter() - started
        ended.set()
        if failed:
            errors.seek(0)
            sys.exit(f"kg {arguments[0]} failed: {errors.read().decode()[-2000:]}")
        output.seek(0)
        return seconds, peaks, output.read()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    cells = [[f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (headers, *cells)]
    print(lines[0], "|---" * len(headers) + "|", *lines[1:], "", sep="\n", flush=True)
