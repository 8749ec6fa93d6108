"""Exports the served vectors as a table."""

import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from hcoe.common.progress import progress
from kg.common.output import replacing
from kg.store.connection import Graph
from kg.store.locks import read_lock
from kg.store.stored_staleness import read_staleness
from kg.store.tables import read_in_parts

_ROWS_PER_READ = 2000
_ROWS_PER_GROUP = 5000
_SCHEMA = pl.Schema({"id": pl.String(), "name": pl.String(), "embedding": pl.List(pl.Float64)})


def read_vectors(graph: Graph) -> pl.DataFrame:
    """Read `id`, `name` and `embedding` of every concept that has a vector, sorted by id."""
    with read_lock(graph) as state:
        state.served_run()
        return _all_vectors(graph)


def _all_vectors(graph: Graph) -> pl.DataFrame:
    read_staleness(graph).warn((), None)
    return vectors_of(graph, graph.read("internal/collect_embedded")[0]["ids"])


def vectors_of(graph: Graph, ids: list[str]) -> pl.DataFrame:
    """Read the same columns for those of `ids` that the graph has. An embedding may be null."""
    return pl.concat(vector_parts(graph, ids))


def vector_parts(graph: Graph, ids: list[str]) -> Iterator[pl.DataFrame]:
    """Yield the table of `vectors_of` in parts, of which the first is empty."""
    ids, positions = sorted(ids), range(len(ids))
    read_staleness(graph).warn(ids)

    def read(batch: range) -> pl.DataFrame:
        rows = graph.read("internal/read_vectors", ids=ids[batch.start : batch.stop])
        return pl.DataFrame({name: [row[name] for row in rows] for name in _SCHEMA}, _SCHEMA)

    yield _SCHEMA.to_frame()
    batches = [positions[start:][:_ROWS_PER_READ] for start in positions[::_ROWS_PER_READ]]
    with progress("Reading vectors", len(ids)) as advance:
        for part in read_in_parts(read, batches, _ROWS_PER_READ):
            yield part.sort("id")
            advance(len(part))


def save_vectors(graph: Graph, path: Path) -> tuple[int, float]:
    """Write the table as Parquet. Returns its number of rows, and the curvature in its metadata.

    If any vectors are out of date, the metadata's `stale` lists their ids, as JSON.
    """
    with replacing(path) as file, read_lock(graph) as state:
        curvature, table = state.served_run()["curvature"], _all_vectors(graph)
        metadata = {"curvature": repr(curvature)}
        if stale := list(filter(read_staleness(graph, state).is_stale, table["id"])):
            metadata["stale"] = json.dumps(stale)
        table.write_parquet(file, metadata=metadata, row_group_size=_ROWS_PER_GROUP)
    return len(table), curvature
