"""Puts a run's vectors onto the concepts, and takes them off."""

from collections.abc import Sequence
from typing import Any

from hcoe.geometry.clusters import Points, inverse_conformal_factor
from kg.errors import KgError
from kg.store.batches import Batches, write_rows
from kg.store.connection import Graph
from kg.store.search_aids import Lists, SearchAids
from kg.store.staleness import Reason, Staleness, copy_path
from kg.store.stored_staleness import without_vectors, write_staleness
from kg.terminology.codes import split_id

_BATCH = 1000


def serve(
    graph: Graph,
    run: dict[str, Any],
    ids: Sequence[str],
    vectors: Points,
    basis: bytes | None = None,
    changed: dict[str, Reason] | None = None,
) -> Staleness:
    """Make `vectors` the served ones. `run` holds the :Run node's properties.

    `basis` is what they were made from, and `changed` has those that are out of date even so.
    """
    factor = inverse_conformal_factor(vectors, run["curvature"])
    if not (factor > 0).all():  # false for NaN too
        raise KgError(f"The run {run['name']} has vectors outside the ball. Train it again.")
    systems = [split_id(identifier)[0] for identifier in ids]
    aids = SearchAids.of(systems, vectors, factor)

    def write(part: Lists) -> None:
        # As arrays: the driver spells every number of a list out for its log, even if that is off.
        graph.write(
            "internal/write_vectors",
            run=run["name"],
            id=[ids[row] for row in part.rows],
            embedding=vectors[part.rows],
            room=factor[part.rows].tolist(),
            place=aids.place[part.rows].tolist(),
            near=part.near,
        )

    _clear(graph, run["name"], overwritten=set(ids))
    Batches(_BATCH).write(write, aids.lists, "Writing vectors")
    write_rows(graph, "internal/create_clusters", aids.clusters, "Writing clusters")
    graph.write("internal/create_place_index")
    graph.write("internal/create_cluster_index")
    graph.write("internal/await_indexes", names=["kg_concept_place", "kg_cell_system"])
    graph.write("internal/describe_run", properties=run | {"systems": sorted(set(systems))})
    staleness = Staleness(run["name"], changed or {}, outside=without_vectors(graph))
    graph.write("internal/write_basis", properties={"concepts": basis})
    write_staleness(graph, staleness, run.get("created"))
    graph.write("internal/serve_run")
    return staleness


def withdraw(graph: Graph) -> None:
    """Serve no run."""
    _clear(graph, None, overwritten=set())
    graph.write("internal/delete_run")


def _clear(graph: Graph, next_run: str | None, overwritten: set[str]) -> None:
    """Stop serving, and take the vectors off all concepts but those about to be overwritten."""
    graph.write("internal/withdraw_run", next=next_run)
    graph.write("internal/delete_basis")
    copy_path().unlink(missing_ok=True)
    clusters = [row["id"] for row in graph.read("internal/list_clusters")]
    write_rows(graph, "internal/delete_clusters", clusters, "Removing old clusters")
    stale = {row["id"] for row in graph.read("internal/list_embedded")} - overwritten
    take_off(graph, sorted(stale))


def take_off(graph: Graph, ids: list[str]) -> None:
    """Leave these concepts with no vector."""
    write_rows(graph, "internal/clear_vectors", ids, "Removing old vectors")
