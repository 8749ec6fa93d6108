"""What the graph records about itself: its format, unfinished work and the served run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from kg.errors import KgError
from kg.home import exclusive, home
from kg.store.connection import Graph

FORMAT_VERSION = 1


@dataclass(frozen=True)
class State:
    """`publishing` names a run whose vectors are part written. `run` is the :Run node."""

    empty: bool
    loading: bool
    publishing: str | None
    run: dict[str, Any] | None
    systems: list[str]

    def require_loaded(self) -> None:
        if self.loading:
            raise KgError("A load has not finished. If it was interrupted, run it again.")
        if self.empty:
            raise KgError("The graph is empty. Run `kg load PATH...`, or try `kg demo`.")

    def served_run(self) -> dict[str, Any]:
        if self.publishing:
            raise KgError(
                f"The run {self.publishing} is not fully published. If that was interrupted, "
                f"run `kg publish {self.publishing}`."
            )
        if self.run is None:
            raise KgError("No vectors are published. Run `kg train`, or `kg publish RUN`.")
        return self.run


def read_state(graph: Graph) -> State:
    """The state of a graph that kg can work with."""
    (row,) = graph.read("internal/read_state")
    version = row["format_version"]
    if version is None and row["has_concepts"]:
        raise KgError(
            f"The database at {graph.address.uri} has :Concept nodes that kg did not write. "
            "Point NEO4J_URI or NEO4J_DATABASE at another, or unset them to use the local one."
        )
    if version is not None and version > FORMAT_VERSION:
        raise KgError(
            f"The graph has format version {version}, and this kg reads up to {FORMAT_VERSION}. "
            "Upgrade kg."
        )
    return State(
        not row["has_concepts"], row["loading"], row["publishing"], row["run"], row["systems"]
    )


@contextmanager
def steady(graph: Graph) -> Iterator[State]:
    """Keep other kg processes with this KG_HOME from changing the graph meanwhile."""
    with exclusive(home() / "graph.lock", "working on the graph"):
        yield read_state(graph)
