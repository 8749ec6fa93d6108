"""Puts a run's vectors onto the concepts, and takes them off."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hcoe.geometry.clusters import Points, Rows, inverse_conformal_factor
from hcoe.geometry.neighbours import NONE
from kg.errors import KgError
from kg.store.batches import Batches, write_rows
from kg.store.connection import Graph
from kg.store.search_aids import SearchAids
from kg.store.staleness import Reason, Staleness, copy_path
from kg.store.state import FORMAT_VERSION
from kg.store.stored_staleness import without_vectors, write_staleness
from kg.terminology.paths import block_of

_BATCH = 1000
_PAGES_AT_ONCE = 200
_INDEXES = {"cluster": "kg_cell_system", "page": "kg_lists_page", "last": "kg_lists_last"}


def serve(
    graph: Graph,
    run: dict[str, Any],
    ids: Sequence[str],
    vectors: Points,
    basis: bytes | None = None,
    changed: dict[str, Reason] | None = None,
    groups: Sequence[str | None] | None = None,
) -> Staleness:
    """Make `vectors` the served ones. `run` holds the :Run node's properties.

    `basis` is what they were made from, and `changed` has those that are out of date even so.
    `groups` has each one's CCS category or the like.
    """
    factor = inverse_conformal_factor(vectors, run["curvature"])
    if not (factor > 0).all():  # false for NaN too
        raise KgError(f"The run {run['name']} has vectors outside the ball. Train it again.")
    blocks = list(map(block_of, ids))
    kin = np.column_stack([_numbered(blocks), _numbered(groups or [None] * len(ids))])
    firsts = {block: key for key, block in sorted(zip(ids, blocks, strict=True))[::-1] if block}
    aids = SearchAids.of(ids, vectors, factor, run["curvature"], kin)
    aids.add_blocks(sorted(firsts.values()))

    def write(rows: Rows) -> None:
        points = vectors[rows]
        graph.write(
            "internal/write_vectors",
            run=run["name"],
            id=[ids[row] for row in rows],
            embedding=points,  # the driver's log spells out all of a list, but not of an array
            single=np.array_equal(points, points.astype(np.float32)),
        )

    _clear(graph, run["name"], overwritten=set(ids))
    Batches(_BATCH).write(write, [np.arange(len(ids))], "Writing vectors")
    write_rows(graph, "internal/create_clusters", aids.clusters, "Writing clusters")
    write_rows(graph, "internal/create_lists", aids.pages, "Writing lists", _PAGES_AT_ONCE)
    for kind in _INDEXES:
        graph.write(f"internal/create_{kind}_index")
    graph.write("internal/await_indexes", names=list(_INDEXES.values()))
    systems = sorted({cluster["system"] for cluster in aids.clusters})
    derived = {"systems": systems, "blocks": len(firsts)}
    graph.write("internal/describe_run", properties=run | derived)
    staleness = Staleness(run["name"], changed or {}, outside=without_vectors(graph))
    graph.write("internal/write_basis", properties={"concepts": basis})
    write_staleness(graph, staleness, run.get("created"))
    graph.write("internal/serve_run")
    return staleness


def _numbered(labels: Sequence[str | None]) -> list[int]:
    numbers: dict[str | None, int] = {None: NONE}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def withdraw(graph: Graph) -> None:
    """Serve no run."""
    _clear(graph, None, overwritten=set())
    graph.write("internal/delete_run")


def _clear(graph: Graph, next_run: str | None, overwritten: set[str]) -> None:
    """Stop serving, and take the vectors off all concepts but those about to be overwritten."""
    graph.write("internal/withdraw_run", next=next_run, format_version=FORMAT_VERSION)
    graph.write("internal/drop_place_index")
    graph.write("internal/delete_basis")
    copy_path().unlink(missing_ok=True)
    aids = [row["id"] for row in graph.read("internal/list_search_aids")]
    write_rows(graph, "internal/delete_search_aids", aids, "Removing old lists", _PAGES_AT_ONCE)
    stale = set(graph.read("internal/collect_embedded")[0]["ids"]) - overwritten
    take_off(graph, sorted(stale))


def take_off(graph: Graph, ids: list[str]) -> None:
    """Leave these concepts with no vector."""
    write_rows(graph, "internal/clear_vectors", ids, "Removing old vectors")
