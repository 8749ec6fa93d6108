"""Makes Neo4j hold an assembly, by writing only what differs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.codes import split_id
from kg.loading.assemble import Assembly
from kg.statements import EDGE_KEY, EDGE_PROPERTIES, GRAPH_CONCEPTS, GRAPH_EDGES
from kg.store.connection import Graph

_ROWS_PER_BATCH = 5000


@dataclass(frozen=True)
class Change:
    """What a load did to one system's concepts or one type of edge."""

    added: int
    changed: int
    removed: int
    total: int


@dataclass(frozen=True)
class Difference:
    """What to write. An edge whose properties differ is both stale and new."""

    new_concepts: pl.DataFrame
    renamed_concepts: pl.DataFrame
    stale_concepts: pl.DataFrame
    new_edges: pl.DataFrame
    stale_edges: pl.DataFrame

    def is_empty(self) -> bool:
        return all(table.is_empty() for table in vars(self).values())

    def moves_vectors(self) -> bool:
        """Whether a name or a path is new, so that publishing again would give other vectors."""
        edges = pl.concat([self.new_edges, self.stale_edges])
        named = self.new_concepts["name"].count() + len(self.renamed_concepts)
        return named > 0 or edges["type"].is_in(["IS_A", "GROUPED_IN"]).any()


def difference(graph: Graph, wanted: Assembly) -> Difference:
    """Only what is marked `managed` can be stale. Anything else is the user's own."""
    schema = pl.Schema({**GRAPH_CONCEPTS, "managed": pl.Boolean()})
    concepts = pl.DataFrame(graph.read("internal/read_concepts"), schema)
    rows = graph.read("internal/read_edges")
    managed = [row | row["properties"] for row in rows if row["properties"].get("managed")]
    edges = pl.DataFrame(managed, GRAPH_EDGES)
    differing = _without(wanted.concepts, concepts.select(GRAPH_CONCEPTS.names()))
    return Difference(
        new_concepts=differing.join(concepts, on="id", how="anti").sort("id"),
        renamed_concepts=differing.join(concepts, on="id", how="semi"),
        stale_concepts=concepts.filter("managed").join(wanted.concepts, on="id", how="anti"),
        new_edges=_without(wanted.edges, edges),
        stale_edges=_without(edges, wanted.edges),
    )


def apply(graph: Graph, change: Difference) -> None:
    concepts = pl.concat([change.new_concepts, change.renamed_concepts])
    stale = change.stale_concepts["id"]
    steps = [
        ("delete_edges", _edge_rows(change.stale_edges), len(change.stale_edges), "Removing edges"),
        ("delete_concepts", iter(stale), len(stale), "Removing concepts"),
        ("write_concepts", _concept_rows(concepts), len(concepts), "Writing concepts"),
        ("create_edges", _edge_rows(change.new_edges), len(change.new_edges), "Writing edges"),
    ]
    for name, rows, total, label in steps:
        graph.write_batches(f"internal/{name}", rows, total, label, _ROWS_PER_BATCH)


def concept_changes(change: Difference, wanted: Assembly) -> dict[str, Change]:
    tables = (change.new_concepts, change.renamed_concepts, change.stale_concepts, wanted.concepts)
    return _tally([Counter(split_id(key)[0] for key in table["id"]) for table in tables])


def edge_changes(change: Difference, wanted: Assembly) -> dict[str, Change]:
    key = [*EDGE_KEY, "source", "ingredient", "corpus", "stratum"]
    new, stale = change.new_edges.select(key), change.stale_edges.select(key)
    changed = new.join(stale, on=key, how="semi", nulls_equal=True)
    tables = (_without(new, stale), changed, _without(stale, new), wanted.edges)
    return _tally([Counter(table["type"]) for table in tables])


def _tally(counts: list[Counter[str]]) -> dict[str, Change]:
    kinds = sorted({kind for count in counts for kind in count})
    return {kind: Change(*(count[kind] for count in counts)) for kind in kinds}


def _without(table: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return table.join(other, on=table.columns, how="anti", nulls_equal=True, maintain_order="left")


def _concept_rows(concepts: pl.DataFrame) -> Iterator[dict[str, Any]]:
    for identifier, name in concepts.iter_rows():
        system, code = split_id(identifier)
        yield {"id": identifier, "system": system, "code": code, "name": name}


def _edge_rows(edges: pl.DataFrame) -> Iterator[dict[str, Any]]:
    properties = pl.struct(*EDGE_PROPERTIES, managed=True)
    return edges.select(*EDGE_KEY, properties=properties).iter_rows(named=True)
