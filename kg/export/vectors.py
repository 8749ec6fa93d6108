"""Exports the served vectors as a table."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from hcoe.common.arrays import Floats, Integers
from hcoe.common.progress import progress
from kg.common.output import replacing
from kg.store.connection import Graph
from kg.store.locks import read_lock
from kg.store.stored_staleness import read_staleness
from kg.store.tables import read_in_parts

_ROWS_PER_READ = 2000
_ROWS_PER_GROUP = 5000
_SCHEMA = pl.Schema({"id": pl.String(), "name": pl.String(), "embedding": pl.List(pl.Float64)})
_ENDS = pl.Schema({"id": pl.String, "name": pl.String, "first": pl.Float64, "last": pl.Float64})


@dataclass(frozen=True)
class LocalCopy:
    """The served vectors on this machine, which spare Neo4j the sending of each number.

    `rows` has each `id` with its `row`, and `points` gives the vectors of some rows.
    """

    rows: pl.DataFrame
    points: Callable[[Integers], Floats]


def read_vectors(graph: Graph, copy: LocalCopy | None = None) -> pl.DataFrame:
    """Read `id`, `name` and `embedding` of every concept that has a vector, sorted by id."""
    with read_lock(graph) as state:
        state.served_run()
        return _all_vectors(graph, copy)


def _all_vectors(graph: Graph, copy: LocalCopy | None) -> pl.DataFrame:
    read_staleness(graph).warn((), None)
    return pl.concat(vector_parts(graph, graph.read("internal/collect_embedded")[0]["ids"], copy))


def vectors_of(graph: Graph, ids: list[str]) -> pl.DataFrame:
    """Read the same columns for those of `ids` that the graph has. An embedding may be null."""
    return pl.concat(vector_parts(graph, ids))


def vector_parts(
    graph: Graph, ids: list[str], copy: LocalCopy | None = None
) -> Iterator[pl.DataFrame]:
    """Yield the table of `vectors_of` in parts, of which the first is empty."""
    ids, positions = sorted(ids), range(len(ids))
    read_staleness(graph).warn(ids)

    def read(batch: range) -> pl.DataFrame:
        wanted = ids[batch.start : batch.stop]
        same = _agreeing(graph, wanted, copy) if copy else _SCHEMA.to_frame()
        rows = graph.read("internal/read_vectors", ids=list(set(wanted).difference(same["id"])))
        others = pl.DataFrame({name: [row[name] for row in rows] for name in _SCHEMA}, _SCHEMA)
        return pl.concat([same, others])

    yield _SCHEMA.to_frame()
    batches = [positions[start:][:_ROWS_PER_READ] for start in positions[::_ROWS_PER_READ]]
    with progress("Reading vectors", len(ids)) as advance:
        for part in read_in_parts(read, batches, _ROWS_PER_READ):
            yield part.sort("id")
            advance(len(part))


def _agreeing(graph: Graph, ids: list[str], copy: LocalCopy) -> pl.DataFrame:
    """Take from the copy each vector that starts and ends exactly as the graph's does."""
    (columns,) = graph.read("internal/read_vector_ends", ids=ids)
    found = pl.DataFrame(columns, _ENDS).join(copy.rows, "id")
    points = copy.points(found["row"].to_numpy())
    same = (points[:, [0, -1]] == found.select("first", "last").to_numpy()).all(axis=1)
    table = found.select("id", "name", embedding=pl.Series(points)).filter(same)
    return table.cast(_SCHEMA)


def save_vectors(graph: Graph, path: Path, copy: LocalCopy | None = None) -> tuple[int, float]:
    """Write the table as Parquet. Returns its number of rows, and the curvature in its metadata.

    If any vectors are out of date, the metadata's `stale` lists their ids, as JSON.
    """
    with replacing(path) as file, read_lock(graph) as state:
        curvature, table = state.served_run()["curvature"], _all_vectors(graph, copy)
        metadata = {"curvature": repr(curvature)}
        if stale := list(filter(read_staleness(graph, state).is_stale, table["id"])):
            metadata["stale"] = json.dumps(stale)
        table.write_parquet(file, metadata=metadata, row_group_size=_ROWS_PER_GROUP)
    return len(table), curvature
