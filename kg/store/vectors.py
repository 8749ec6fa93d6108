"""Puts a run's vectors onto the concepts, with what cypher/related.cypher needs to search them."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hcoe.cells import Points, partition, room_of
from hcoe.progress import progress
from kg.codes import split_id
from kg.errors import KgError
from kg.store.connection import Graph, Rows

CENTRAL_PER_SYSTEM = 250

_BATCH = 1000
_POLL_SECONDS = 0.2


def serve(graph: Graph, run: dict[str, Any], ids: Sequence[str], vectors: Points) -> None:
    """Make `vectors` the served ones. `run` holds the :Run node's properties."""
    room = room_of(vectors, run["curvature"])
    if not (room > 0).all():  # false for NaN too
        raise KgError(f"The run {run['name']} has vectors outside the ball. Train it again.")
    systems = [split_id(identifier)[0] for identifier in ids]
    central, cell_of, cells = _search_aids(systems, vectors, room)
    rows = (
        {
            "id": identifier,
            "embedding": vectors[row].tolist(),
            "room": float(room[row]),
            "central": systems[row] if row in central else None,
            "cell": cell_of[row],
        }
        for row, identifier in enumerate(ids)
    )
    withdraw(graph, next_run=run["name"], overwritten=set(ids))
    graph.write_batches(
        "internal/write_vectors", rows, len(ids), "Writing vectors", _BATCH, run=run["name"]
    )
    graph.write_batches("internal/create_cells", cells, len(cells), "Writing cells", _BATCH)
    _build_indexes(graph, Counter(systems), vectors.shape[1])
    graph.write("internal/serve_run", properties=run | {"systems": sorted(set(systems))})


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
    graph.write_batches("internal/clear_vectors", stale, len(stale), "Removing old vectors", _BATCH)


def _search_aids(
    systems: list[str], vectors: Points, room: Points
) -> tuple[set[int], dict[int, int], Rows]:
    """Each system's rows nearest the centre, each row's cell, and the :KgCell nodes."""
    central: set[int] = set()
    cell_of: dict[int, int] = {}
    cells: Rows = []
    for system in sorted(set(systems)):
        rows = np.flatnonzero(np.array(systems) == system)
        central.update(rows[np.argsort(-room[rows], kind="stable")[:CENTRAL_PER_SYSTEM]].tolist())
        for cell in partition(vectors, room, rows):
            cell_of.update(dict.fromkeys(cell.rows.tolist(), len(cells)))
            shape = {"centre": cell.centre.tolist(), "radius": cell.radius, "room": cell.room}
            cells.append({"number": len(cells), "system": system, **shape})
    return central, cell_of, cells


def _build_indexes(graph: Graph, sizes: Counter[str], dimension: int) -> None:
    graph.write("internal/create_central_index")
    graph.write("internal/create_cell_index")
    weights = {"kg_concept_central": 0, "kg_concept_cell": 0}
    for system, size in sizes.items():
        name = f"kg_embedding_{system}"
        graph.write("internal/create_vector_index", system, name=name, dimension=dimension)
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
