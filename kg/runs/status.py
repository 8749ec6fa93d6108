"""What the graph holds, and which run it serves."""

from dataclasses import replace
from typing import Any

from kg.store.connection import Graph
from kg.store.staleness import Staleness
from kg.store.state import State, read_state
from kg.store.stored_staleness import read_staleness


def status(graph: Graph) -> dict[str, Any]:
    """Report what is loaded and what is served."""
    state = read_state(graph)
    return {
        "systems": graph.read("internal/count_concepts"),
        "edges": {row["type"]: row["edges"] for row in graph.read("internal/count_edges")},
        "sources": graph.read("internal/list_sources"),
        "run": state.run["name"] if state.run else None,
        "vectors": _staleness(graph, state).summary() if state.run else None,
        "loading": state.loading,
        "publishing": state.publishing,
    }


def _staleness(graph: Graph, state: State) -> Staleness:
    staleness = replace(read_staleness(graph, state), loading=False)  # which has a key of its own
    if graph.read("internal/read_staleness"):
        return staleness
    from kg.runs.freshness import renamed_since  # polars is slow to import

    return replace(staleness, changed=renamed_since(graph, state.served_run()))
