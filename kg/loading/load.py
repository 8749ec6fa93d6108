"""Adds sources to the graph and takes them out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from kg.errors import KgError
from kg.loading import sync
from kg.loading.assemble import assemble
from kg.loading.sources import Source, stored_sources, with_sources
from kg.readers.formats import Inputs
from kg.runs.record import DEMO_RUN, delete_run
from kg.statements import Unused
from kg.store import vectors
from kg.store.connection import Graph
from kg.store.state import FORMAT_VERSION, State, read_state, steady

log = logging.getLogger(__name__)


@dataclass
class Report:
    """Changes by system and by edge type, and what was left out."""

    concepts: dict[str, sync.Change]
    edges: dict[str, sync.Change]
    unused: list[Unused]
    passed_over: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def load(graph: Graph, inputs: Inputs) -> Report:
    """Add the user's files, as `read_inputs` read them."""
    new = [Source.of(format_name, reading) for format_name, reading in inputs.readings]
    with steady(graph) as state:
        stored = stored_sources(graph)
        real = {key: source for key, source in stored.items() if source.origin != "sample"}
        sources = with_sources(real, new)
        notes = _leave_demo(graph, state, sources) if _is_demo(state, stored) else []
        report = set_sources(graph, stored, sources, about=[source.key for source in new])
    for key, source in real.items():
        if key not in sources or sources[key].digest != source.digest:
            notes.append(f"This replaced what was loaded before as {source.name}.")
    report.unused[:0] = [unused for _, reading in inputs.readings for unused in reading.unused]
    report.passed_over = inputs.passed_over
    report.notes[:0] = notes
    return report


def unload(graph: Graph, name: str) -> Report:
    """Take out the source with this name or key, as if it had never been loaded."""
    with steady(graph) as state:
        stored = stored_sources(graph)
        found = [source.key for source in stored.values() if name in (source.name, source.key)]
        if len(found) > 1:
            raise KgError(f"Several sources are called {name!r}. Give a key: {', '.join(found)}.")
        if not found and not state.loading:  # an interrupted unload has only its writing left
            raise KgError(f"No source is called {name!r}. `kg status` lists them.")
        return set_sources(graph, stored, {k: s for k, s in stored.items() if k not in found})


def set_sources(
    graph: Graph, stored: dict[str, Source], sources: dict[str, Source], about: Sequence[str] = ()
) -> Report:
    """Make the graph that of `sources`, in place of `stored`. The caller holds `steady`.

    The sources are stored first, so that whichever load comes next finishes an interrupted one.
    """
    log.info("Working out what changes")
    wanted = assemble(sources.values())
    change = sync.difference(graph, wanted)
    removed = sorted(stored.keys() - sources.keys())
    written = [s for key, s in sources.items() if key not in stored or not s.same_as(stored[key])]
    graph.write("internal/create_concept_constraint")
    graph.write(
        "internal/begin_load",
        format_version=FORMAT_VERSION,
        removed=removed,
        stored=[source.to_properties() for source in written],
    )
    sync.apply(graph, change)
    graph.write("internal/finish_load")

    # A code list can put the rows of earlier sources on hold, and then those are reported too.
    keys = about if change.stale_edges.is_empty() else [*about, *sources]
    unused = [item for key in dict.fromkeys(keys) for item in wanted.waiting[key]]
    report = Report(sync.concept_changes(change, wanted), sync.edge_changes(change, wanted), unused)
    if nameless := change.new_concepts["name"].null_count():
        report.notes.append(
            f"{nameless:,} new concepts have no name, and get no vector until a loaded file names "
            "them. Text from notes is a name only if you ask for it with --name-column."
        )
    if change.is_empty():
        report.notes.append("The graph already held all of this: nothing changed.")
    elif change.moves_vectors() and (run := read_state(graph).run):
        report.notes.append(f"To bring the vectors up to date, run `kg publish {run['name']}`.")
    return report


def _is_demo(state: State, stored: dict[str, Source]) -> bool:
    """Whether the sample, or vectors that learned from it, are there with nothing of the user's."""
    origins = {source.origin for source in stored.values()}
    served = state.run is not None and state.run["saw_sample"]
    return "user" not in origins and ("sample" in origins or served)


def _leave_demo(graph: Graph, state: State, sources: dict[str, Source]) -> list[str]:
    """Remove the vectors that learned from the demo's sample, and say what goes and stays."""
    if state.run is None or state.run["saw_sample"]:
        vectors.withdraw(graph)
    delete_run(DEMO_RUN)
    notes = ["Took the demo's model-written sample and the demo's run out of the graph."]
    if kept := sorted(source.name for source in sources.values() if source.origin == "demo"):
        commands = " and ".join(f"`kg unload {name}`" for name in kept)
        notes.append(f"The demo's real ICD-10-CM and CCS codes stay. {commands} remove them.")
    return notes
