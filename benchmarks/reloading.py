"""Times loading unchanged files again, by turns with the first release.

Each has a graph of its own, which it has loaded itself. Today's report is checked against that of
a load that reads the files and compares the graph.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

import released
from graphs import GRAPHS, files
from scratch import KG, print_table

ROUNDS = 2

FACADE = """
import sys, time, kg
with kg.open() as graph:
    graph.connection
    started = time.perf_counter()
    graph.load(*sys.argv[1:])
    print(time.perf_counter() - started)
"""
LIBRARY = """
import sys, time
from kg.store.connection import connect
with connect() as graph:
    started = time.perf_counter()
    from kg.loading.load import load
    from kg.readers.inputs import read_inputs
    load(graph, read_inputs(sys.argv[1:]))
    print(time.perf_counter() - started)
"""
"""The first release has no facade. Both times include the imports that a load needs."""


def timed(environment: dict[str, str], *command: object) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return time.perf_counter() - started, done.stdout


@contextmanager
def own_home(kg: tuple[object, ...]) -> Iterator[dict[str, str]]:
    """Yield the environment in which `kg` has a graph of its own."""
    with tempfile.TemporaryDirectory() as home:
        environment = {key: value for key, value in os.environ.items() if key != "NEO4J_URI"}
        environment["KG_HOME"] = home
        try:
            yield environment
        finally:
            timed(environment, *kg, "db", "stop")


def in_python(environment: dict[str, str], program: str, paths: list[Path]) -> float:
    return float(timed(environment, sys.executable, "-P", "-c", program, *paths)[1])


def rows_for(name: str) -> list[tuple[str, ...]]:
    paths, first, seconds = files(*GRAPHS[name]), released.command(), defaultdict(list)
    load = "load", *paths, "--json"
    with own_home(first) as then, own_home(KG) as today:
        then["PYTHONPATH"] = str(released.source())
        timed(then, *first, *load)
        timed(today, *KG, *load)
        for _ in range(ROUNDS):
            print(f"  loading {name} again", file=sys.stderr, flush=True)
            before, _ = timed(then, *first, *load)
            now, recalled = timed(today, *KG, *load)
            seconds["`kg load`"].append((before, now))
            both = in_python(then, LIBRARY, paths), in_python(today, FACADE, paths)
            seconds["`graph.load`"].append(both)
        (Path(today["KG_HOME"]) / "cache" / "receipts.json").unlink()
        now, full = timed(today, *KG, *load)
        # Against the release's first round: in both, the server has not read the graph back before.
        seconds["`kg load` with no receipt, once"].append((seconds["`kg load`"][0][0], now))
    if json.loads(recalled) != json.loads(full):
        sys.exit("The report differs from that of a full load.")
    rows = []
    for way, pairs in seconds.items():
        before, now = map(mean, zip(*pairs, strict=True))
        rows.append((name, way, f"{before:.1f} s", f"{now:.2f} s", f"{before / now:.1f}"))
    return rows


def main(*names: str) -> None:
    rows = [row for name in names or ("benchmark", "everything") for row in rows_for(name)]
    print_table(("Files", "Loaded again by", released.RELEASE, "Today", "Times as fast"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
