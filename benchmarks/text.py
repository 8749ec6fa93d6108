"""Search and placement on the benchmark graph, by the first release and by today's, by turns.

Each version has its own graph and run, which first_training.py makes. The texts are the names of
ICD-9-CM codes and of HPO terms, which neither run has.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from statistics import median

from first_training import HOMES, PROGRAMS, first_training
from graphs import files
from scratch import home_at, print_table, run_kg

from kg.readers.inputs import read_inputs
from kg.runs.space import Space

PROCESSES, CALLS, MANY = 5, 100, 1000
PAUSE = 0.05
"""Seconds in which the threads of the other version stop spinning."""

WORKER = """
import json, sys, time
from kg.runs.place import place
from kg.runs.search import search
from kg.runs.space import Space

space = Space.open("default")
for line in sys.stdin:
    name, text = json.loads(line)
    start = time.perf_counter()
    {"search": search, "place": place}[name](space, text)
    print(time.perf_counter() - start, flush=True)
"""


def texts() -> list[str]:
    draw, found = random.Random(0), []
    for _, source in read_inputs(files("icd/CMS32_DESC_LONG_DX*", "obo/hp.obo*")).sources:
        names = source.statements.concepts["name"].drop_nulls().sort().to_list()
        found += draw.sample([name for name in names if " " in name], MANY // 2)
    return draw.sample(found, len(found))


@contextmanager
def worker(version: str) -> Iterator[subprocess.Popen]:
    """A Python process with that version's run open."""
    folder = PROGRAMS[version][-1].parent
    environment = os.environ | {"KG_HOME": str(HOMES[version]), "PYTHONPATH": str(folder)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", WORKER]
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        yield process


def ask(process: subprocess.Popen, name: str, text: str | list[str]) -> float:
    time.sleep(PAUSE)
    print(json.dumps([name, text]), file=process.stdin, flush=True)
    return float(process.stdout.readline())


def as_processes(asked: list[str]) -> Iterator[tuple[str, float, float]]:
    def run(version: str, *arguments: str) -> tuple[float, float]:
        os.environ["KG_HOME"] = str(HOMES[version])
        seconds, (peak, _), _ = run_kg(arguments, program=PROGRAMS[version])
        return seconds, peak

    for version in HOMES:  # starts its server, and reads its files into the system's cache
        run(version, "search", asked[-1])
    for name in ("search", "place"):
        rounds = [[run(version, name, text) for version in HOMES] for text in asked[:PROCESSES]]
        for figure, unit in enumerate(("s", "GB")):
            old, new = (median(one[figure] for one in own) for own in zip(*rounds, strict=True))
            yield f"`kg {name}` as a process, {unit}", old, new


def in_python(asked: list[str]) -> Iterator[tuple[str, float, float]]:
    with ExitStack() as stack:
        workers, medians = [stack.enter_context(worker(version)) for version in HOMES], {}
        for name in ("search", "place"):
            rounds = [[ask(one, name, text) for one in workers] for text in asked[: CALLS + 1]]
            medians[name] = [1000 * median(own) for own in zip(*rounds[1:], strict=True)]
            yield f"`{name}` in a warm process, ms", *medians[name]
        old, new = (1000 * ask(one, "place", asked) / len(asked) for one in workers)
        yield f"`place` of {len(asked):,} terms, ms for each", old, new
    space = Space.open(HOMES["Today"] / "runs" / "default")
    space.search(asked[-1])
    start = time.perf_counter()
    space.search(asked)
    each = 1000 * (time.perf_counter() - start) / len(asked)
    yield f"`search` of {len(asked):,} texts, ms for each", medians["search"][0], each


def main() -> None:
    for version, home in HOMES.items():
        if not (home / "runs" / "default").exists():
            first_training(version)
    asked = texts()
    with ExitStack() as stack:
        for home in HOMES.values():
            stack.enter_context(home_at(home))
        rows = list(as_processes(asked))
    rows += in_python(asked)
    cells = ((title, f"{old:.3g}", f"{new:.3g}", f"{old / new:.1f}") for title, old, new in rows)
    print_table(("Median", *HOMES, "Ratio"), cells)


if __name__ == "__main__":
    main()
