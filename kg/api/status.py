"""What the graph holds and serves: what `graph.status` gives and `kg status` prints."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from kg.api.display import Line, Parts, Result, Section
from kg.api.session import Columns, Rows, Table

_SYSTEMS = {"system": str} | dict.fromkeys(("concepts", "named", "retired", "embedded"), int)
_SOURCES = dict.fromkeys(("name", "format", "release", "hash", "origin", "key"), str)
_ORIGINS = {"user": "you", "demo": "the demo", "sample": "the demo: a model-written illustration"}


@dataclass(frozen=True, repr=False, eq=False)
class Status(Result, Generic[Table]):
    """What is loaded, and which run is served.

    Attributes:
        systems: How many `concepts` each has, and how many are `named`, `retired` and `embedded`.
        edges: The number of each type.
        run: The name of the served run.
        vectors: How many of its vectors are stale or missing.
        loading: Whether a load has not finished.
        publishing: The name of a run that is not fully published.
        data: All this as plain values, which `kg status --json` prints.
    """

    systems: Table
    edges: dict[str, int]
    sources: Table
    run: str | None
    vectors: dict[str, Any] | None
    loading: bool
    publishing: str | None
    data: dict[str, Any]

    @classmethod
    def of(cls, data: dict[str, Any], table: Callable[[Rows, Columns], Table]) -> "Status[Table]":
        tables: dict[str, Any] = {"systems": table(data["systems"], _SYSTEMS)}
        tables["sources"] = table(data["sources"], _SOURCES)
        return cls(**data | tables, data=data)

    def parts(self) -> Parts:
        if self.data["sources"] or self.data["systems"]:
            systems = ([row[key] for key in _SYSTEMS] for row in self.data["systems"])
            yield Section("", ("System", "Concepts", "Named", "Retired", "With a vector"), systems)
            yield Section("", ("Edges", "Count"), self.edges.items())
            headers = ("Source", "Format", "Release", "SHA-256", "Loaded by", "Key")
            yield Section("", headers, map(_source_cells, self.data["sources"]))
            yield Line(f"\nServed run: {self.run or 'none. `kg train` makes one.'}")
        else:
            yield Line("The graph is empty. Run `kg load PATH...`, or try `kg demo`.")
        notes = [*self.vectors["notes"]] if self.vectors else []
        if self.loading:
            notes.append("A load has not finished. If it was interrupted, run it again.")
        if name := self.publishing:
            notes.append(f"{name} is not fully published. `kg publish {name}` finishes that.")
        yield from (Line(note, "yellow") for note in notes)


def _source_cells(source: dict[str, Any]) -> tuple[str, ...]:
    release = " ".join(
        filter(None, [source["release"], source["superseded_by"] and "(superseded)"])
    )
    digits = (source["hash"] or "")[:12]
    origin = _ORIGINS[source["origin"]]
    return source["name"], source["format"], release, digits, origin, source["key"]
