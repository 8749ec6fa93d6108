"""The statements of every loaded source, kept in Neo4j beside the graph that they give.

With them at hand, each load can derive the whole graph afresh. That is why the order of loads
cannot matter, and why a source can be replaced or taken out.
"""

import hashlib
import io
from dataclasses import dataclass, replace
from typing import Any, Literal

import polars as pl

from kg.readers.collector import Reading
from kg.readers.formats import ANNOTATIONS
from kg.statements import Statements
from kg.store.connection import Graph

Origin = Literal["user", "demo", "sample"]
"""Who loaded a source: the user, the demo from a real file, or the demo from its sample."""


@dataclass(frozen=True)
class Source:
    """`places` are hashes of the paths that it was read from, by which an edited file is known."""

    key: str
    name: str
    format: str
    origin: Origin
    places: frozenset[str]
    digest: str
    statements: Statements

    @classmethod
    def of(cls, format_name: str, reading: Reading, origin: Origin = "user") -> "Source":
        """A corpus is known by its name, and anything else by what it says."""
        digest = reading.statements.digest()
        key = f"corpus:{reading.name}" if format_name == ANNOTATIONS else digest[:12]
        paths = [reading.path.resolve()] if reading.path else []
        places = frozenset(hashlib.sha256(bytes(path)).hexdigest()[:16] for path in paths)
        return cls(key, reading.name, format_name, origin, places, digest, reading.statements)

    def same_as(self, other: "Source") -> bool:
        return (self.digest, self.origin, self.places) == (other.digest, other.origin, other.places)

    def to_properties(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "name": self.name,
            "format": self.format,
            "origin": self.origin,
            "places": sorted(self.places),
            "digest": self.digest,
            "lists": self.statements.lists,
            "concepts": _parquet(self.statements.concepts),
            "edges": _parquet(self.statements.edges),
        }

    @classmethod
    def from_properties(cls, node: dict[str, Any]) -> "Source":
        tables = (pl.read_parquet(io.BytesIO(node[table])) for table in ("concepts", "edges"))
        statements = Statements(next(tables), next(tables), node.get("lists"))
        names = (node["key"], node["name"], node["format"], node["origin"])
        return cls(*names, frozenset(node["places"]), node["digest"], statements)


def stored_sources(graph: Graph) -> dict[str, Source]:
    rows = graph.read("internal/read_sources")
    return {row["source"]["key"]: Source.from_properties(row["source"]) for row in rows}


def with_sources(stored: dict[str, Source], new: list[Source]) -> dict[str, Source]:
    """`stored` and `new` together. What a file says now replaces what that file said before."""
    sources = dict(stored)
    for source in sorted(new, key=lambda source: source.name):
        for key, other in list(sources.items()):
            if key != source.key and other.format == source.format and other.places & source.places:
                sources[key] = replace(other, places=other.places - source.places)
                if not sources[key].places:
                    del sources[key]
        known = sources.get(source.key)
        if known and known.digest == source.digest and known.origin == source.origin:
            source = replace(known, places=known.places | source.places)
        sources[source.key] = source
    return sources


def _parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()
