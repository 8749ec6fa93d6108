"""Gathers a reader's findings, and refuses a file that contradicts itself."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kg.errors import InputError
from kg.statements import STATED_CONCEPTS, Authority, Statements, Unused, edge_table


@dataclass(frozen=True)
class Reading:
    """What a reader took from its input, and what it did not. A corpus has no one `path`."""

    name: str
    statements: Statements
    unused: list[Unused]
    path: Path | None = None


class Collector:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self._concepts: dict[str, tuple[str | None, Authority]] = {}
        self._edges: list[dict[str, str | bool | None]] = []
        self._claims: dict[tuple[str, str], tuple[int | None, str]] = {}
        self._unused: dict[str, Unused] = {}

    def concept(self, line: int | None, identifier: str, name: str, authority: Authority) -> None:
        """State a concept. An empty name does not displace one from another row."""
        if name:
            self.claim(line, identifier, "name", name)
        if name or identifier not in self._concepts:
            self._concepts[identifier] = (name or None, authority)

    def edge(self, kind: str, start: str, end: str, **properties: str | bool | None) -> None:
        self._edges.append({"type": kind, "start": start, "end": end, **properties})

    def claim(self, line: int | None, identifier: str, what: str, value: str) -> None:
        """Record that a concept's one `what` is `value`, which no other row may dispute."""
        earlier_line, earlier = self._claims.setdefault((identifier, what), (line, value))
        if earlier != value:
            where = f"on line {earlier_line}" if earlier_line else "earlier"
            raise InputError(
                self.path,
                line,
                f"{identifier} has the {what} {value!r}, but {earlier!r} {where}. Correct one. "
                "If a spreadsheet dropped zeros (1.10 to 1.1), go back to the original file.",
            )

    def skip(self, reason: str, line: int, value: str = "") -> None:
        example = f"line {line}: {value}" if value else f"line {line}"
        self._unused.setdefault(reason, Unused(self.name, reason)).add(example)

    def finish(self, lists: str | None = None) -> Reading:
        rows = [(key, name, int(rank)) for key, (name, rank) in sorted(self._concepts.items())]
        concepts = pl.DataFrame(rows, STATED_CONCEPTS, orient="row")
        edges = edge_table(pl.DataFrame(self._edges, infer_schema_length=None))
        statements = Statements(concepts, edges, lists if rows else None)
        return Reading(self.name, statements, list(self._unused.values()), self.path)
