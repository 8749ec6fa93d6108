"""Reads what the graph records about itself: its format, unfinished work and the served run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from kg.errors import KgError
from kg.store.connection import Graph

FORMAT_VERSION = 5

ANOTHER_DATABASE = "Point NEO4J_URI or NEO4J_DATABASE at another, or unset them for the local one."


@dataclass(frozen=True)
class State:
    """That record. `run` is the :Run node, and `publishing` names a run that is part written.

    `loads` counts the loads that changed something. Each finished publish has a new `publication`.
    """

    empty: bool
    loading: bool
    loads: int
    publishing: str | None
    publication: str | None
    run: dict[str, Any] | None
    systems: list[str]
    last_load: str | None = None

    def require_loaded(self) -> None:
        if self.loading:
            raise KgError("A load has not finished. If it was interrupted, run its command again.")
        if self.empty:
            raise KgError("The graph is empty. Run `kg load PATH...`, or try `kg demo`.")

    def served_run(self, otherwise: str = "") -> dict[str, Any]:
        """Return the served run, or raise. `otherwise` is a further remedy for there being none."""
        if self.publishing:
            raise KgError(
                f"The run {self.publishing} is not fully published. If that was interrupted, "
                f"run `kg publish {self.publishing}`."
            )
        if self.run is None:
            remedies = f"Run `kg train`, or `kg publish RUN`. {otherwise}"
            raise KgError(f"No vectors are published. {remedies}".strip())
        return self.run


def read_state(graph: Graph) -> State:
    """Read the state, and refuse a graph that is not kg's or is of a newer format."""
    (row,) = graph.read("internal/read_state")
    own = row["graph"]
    version, publication = own.get("format_version"), own.get("publication")
    if version is None and row["has_concepts"]:
        raise KgError(
            f"The database at {graph.address.uri} has :Concept nodes that kg did not write. "
            + ANOTHER_DATABASE
        )
    if version is not None and version > FORMAT_VERSION:
        raise KgError(
            f"The graph has format version {version}, and this kg reads up to {FORMAT_VERSION}. "
            "Upgrade kg."
        )
    run = row["run"] if publication else None
    return State(
        empty=not row["has_concepts"],
        loading=own.get("loading", False),
        loads=own.get("loads", 0),
        publishing=None if run else own.get("run"),
        publication=publication,
        run=run,
        systems=own.get("systems", []),
        last_load=own.get("last_load"),
    )


@contextmanager
def one_run(graph: Graph, otherwise: str = "") -> Iterator[dict[str, Any]]:
    """Yield the served run, for an answer that takes several reads, and raise if it changes.

    Whatever else went wrong meanwhile, the change is the cause to report.
    """
    before = read_state(graph)
    run = before.served_run(otherwise)
    try:
        yield run
    except Exception:
        _check_same_run(graph, before)
        raise
    _check_same_run(graph, before)


def _check_same_run(graph: Graph, before: State) -> None:
    if (now := read_state(graph)).publication != before.publication:
        name = now.served_run()["name"]
        raise KgError(f"`kg publish {name}` replaced the vectors meanwhile. Run the command again.")
