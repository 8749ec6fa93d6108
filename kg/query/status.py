"""What the graph holds, and which run it serves."""

from typing import Any

from kg.store.connection import Graph
from kg.store.state import read_state


def status(graph: Graph) -> dict[str, Any]:
    """What is loaded and what is served."""
    state = read_state(graph)
    return {
        "systems": graph.read("internal/count_concepts"),
        "edges": {row["type"]: row["edges"] for row in graph.read("internal/count_edges")},
        "sources": graph.read("internal/list_sources"),
        "run": state.run["name"] if state.run else None,
        "loading": state.loading,
        "publishing": state.publishing,
    }
