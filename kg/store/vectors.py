"""Puts a run's vectors onto the concepts, with what cypher/related.cypher needs to search them."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import neo4j
import numpy as np
from numpy.typing import NDArray

from hcoe.progress import progress
from kg.codes import split_id
from kg.errors import KgError
from kg.store.connection import Graph
from kg.store.cypher import statement, with_label

CENTRAL_PER_SYSTEM = 250

_VECTORS_PER_BATCH = 1000
_POLL_SECONDS = 0.2


def serve(
    graph: Graph, run: dict[str, Any], ids: Sequence[str], vectors: NDArray[np.float64]
) -> None:
    """Make `vectors` the served ones. `run` holds the :Run node's properties."""
    room = 1 - run["curvature"] * np.einsum("ij,ij->i", vectors, vectors)
    if not (room > 0).all():  # false for NaN too
        raise KgError(f"The run {run['name']} has vectors outside the ball. Train it again.")
    withdraw(graph, next_run=run["name"], overwritten=set(ids))
    rows = _rows(ids, vectors, room)
    graph.write_batches(
        "internal/write_vectors",
        rows,
        len(ids),
        "Writing vectors",
        _VECTORS_PER_BATCH,
        run=run["name"],
    )
    sizes = Counter(split_id(identifier)[0] for identifier in ids)
    _build_indexes(graph, sizes, vectors.shape[1])
    graph.write("internal/serve_run", properties=run | {"systems": sorted(sizes)})


def withdraw(
    graph: Graph, next_run: str | None = None, overwritten: set[str] | None = None
) -> None:
    """Stop serving, and take the vectors off all concepts but those about to be overwritten."""
    graph.write("internal/withdraw_run", next=next_run)
    # Writing under a live index is slower than building it afterwards.
    for index in graph.read("internal/list_vector_indexes"):
        graph.write("internal/drop_index", name=index["name"])
    embedded = {row["id"] for row in graph.read("internal/list_embedded")}
    stale = embedded - (overwritten or set())
    graph.write_batches(
        "internal/clear_vectors", stale, len(stale), "Removing old vectors", _VECTORS_PER_BATCH
    )


def _rows(
    ids: Sequence[str], vectors: NDArray[np.float64], room: NDArray[np.float64]
) -> Iterator[dict[str, Any]]:
    systems = np.array([split_id(identifier)[0] for identifier in ids])
    by_room = np.argsort(-room, kind="stable")
    central = {
        int(row): str(system)
        for system in np.unique(systems)
        for row in by_room[systems[by_room] == system][:CENTRAL_PER_SYSTEM]
    }
    for row, identifier in enumerate(ids):
        yield {
            "id": identifier,
            "embedding": vectors[row].tolist(),
            "room": float(room[row]),
            "central": central.get(row),
        }


def _build_indexes(graph: Graph, sizes: Counter[str], dimension: int) -> None:
    graph.write("internal/create_central_index")
    weights = {"kg_concept_central": 0}
    for system, size in sizes.items():
        name = f"kg_embedding_{system}"
        text = with_label(statement("internal/create_vector_index"), system)
        graph.execute(text, {"name": name, "dimension": dimension}, neo4j.RoutingControl.WRITE)
        weights[name] = size
    shown = 0
    with progress("Indexing vectors", sizes.total()) as advance:
        while True:
            indexes = graph.read("internal/index_progress", names=list(weights))
            if failed := next((row for row in indexes if row["state"] == "FAILED"), None):
                cause = failed["failureMessage"].partition("\n")[0]
                raise KgError(f"Neo4j could not build {failed['name']}: {cause}. Publish again.")
            done = round(sum(weights[r["name"]] * r["populationPercent"] / 100 for r in indexes))
            advance(done - shown)
            shown = done
            if all(row["state"] == "ONLINE" for row in indexes):
                return
            time.sleep(_POLL_SECONDS)
