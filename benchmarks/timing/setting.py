"""A graph that rows run on, and what the capitals in their texts stand for there."""

import itertools
import json
import re
import shlex
import time
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import Any

import polars as pl
from graphs import files
from scratch import run_kg

import kg
from kg.common.cypher import Query
from kg.common.run_record import delete_run
from kg.store.state import read_state
from timing.rows import Row

_CODE = "ICD10CM:E11.9"
_EXAMPLES = Path(__file__).parents[2] / "examples"
_TRIAL = "timed"
_PROCESSES, _CALLS = 3, 9
"""How often a quick row runs. The median is taken, so a cold first run does not count."""


@dataclass(frozen=True)
class Timing:
    """Its median `seconds`, the peak `gigabytes` of a process, and whether an answer is `empty`."""

    seconds: float
    gigabytes: float | None = None
    empty: bool = False


class Setting:
    """The graph in KG_HOME, which is called `name`. What rows write goes to `folder`."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder, self._outputs = name, folder, itertools.count()

    @cached_property
    def graph(self) -> kg.Graph:
        return kg.open()

    def time(self, row: Row) -> Timing:
        timers = {"command": self._command, "method": self._method, "query": self._query}
        return timers[row.kind](row)

    def close(self) -> None:
        delete_run(_TRIAL)
        self.graph.close()

    def _command(self, row: Row) -> Timing:
        def filled(word: str) -> str:
            return re.sub(r"\b(?!ATC)[A-Z]{3,}\b", lambda found: str(self._value(found[0])), word)

        words = shlex.split(row.text)[1:]
        runs = [run_kg(list(map(filled, words))) for _ in range(1 if row.once else _PROCESSES)]
        return Timing(median(run[0] for run in runs), max(run[1][0] for run in runs))

    def _method(self, row: Row) -> Timing:
        code = compile(row.text, "a row", "eval")
        names = {name: self._value(name) for name in code.co_names if name.isupper()}
        names |= {"kg": kg, "graph": self.graph}
        if row.text.startswith("space."):
            names["space"] = self.graph.space()
        return Timing(_timed(partial(eval, code, names), row)[0])

    def _query(self, row: Row) -> Timing:
        call = partial(self.graph.connection.read, row.text, **_parameters(Query(row.text)))
        seconds, answer = _timed(call, row)
        return Timing(seconds, empty=not answer)

    def _value(self, name: str) -> Any:
        return {
            "CODE": lambda: _CODE,
            "PART": lambda: "CCSDX:M3",
            "TEXT": lambda: "kidney damage from diabetes",
            "DATA": lambda: files(".")[0],
            "VISITS": lambda: files("mimic-iv-demo-*")[0],
            "CLINIC": lambda: _EXAMPLES / "clinic.csv",
            "TERMS": lambda: _EXAMPLES / "problems.csv",
            "DECISIONS": lambda: _EXAMPLES / "decisions.csv",
            "FEW": lambda: _EXAMPLES / "visits.csv",
            "CORPUS": lambda: "model-written-notes" if self.name == "demo" else "visits",
            "RUN": lambda: read_state(self.graph.connection).served_run()["name"],
            "TRIAL": lambda: _TRIAL,
            "TABLE": self._visits,
            "OUT": lambda: self._folder / str(next(self._outputs)),
            "SET": lambda: self._folder / "heart-failure.codeset",
            "SHEET": lambda: self._folder / "heart-failure.xlsx",
            "DUMP": lambda: self._folder / "graph.dump",
        }[name]()

    def _visits(self) -> pl.DataFrame:
        """Make 1,000 visits with ten random diagnoses each."""
        ids = self.graph.space().concepts.filter(system="ICD10CM")["id"]
        codes = ids.sample(10_000, with_replacement=True, seed=0).to_frame("code")
        return codes.with_columns(visit=pl.int_range(pl.len()) // 10)


def _parameters(query: Query) -> dict[str, Any]:
    """Return its own example, but for a concept of the corpus where it needs one."""
    values = {name: json.loads(text.replace("'", '"')) for name, text in query.examples.items()}
    return values | {"id": _CODE} if {"id", "corpus"} <= values.keys() else values


def _timed(call: partial, row: Row) -> tuple[float, Any]:
    seconds = []
    for _ in range(1 if row.once else _CALLS):
        started = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - started)
    return median(seconds), result
