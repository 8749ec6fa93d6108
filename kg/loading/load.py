"""Adds sources to the graph and takes them out."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from kg.errors import KgError
from kg.loading import corpus, sync
from kg.loading.admission import admit
from kg.loading.assemble import Assembly, assemble
from kg.loading.report import Report, SourceSummary
from kg.loading.sources import Source, stored_sources
from kg.loading.succession import cautions
from kg.readers.collector import Reading
from kg.readers.files import InputFile
from kg.readers.formats import ANNOTATIONS
from kg.readers.inputs import Inputs
from kg.runs.record import DEMO_RUN, delete_run
from kg.store import vectors
from kg.store.connection import Graph
from kg.store.locks import changing
from kg.store.state import FORMAT_VERSION, State, read_state
from kg.store.tables import Contents, read_contents

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """The graph of `sources`, and how the present one differs. Whatever is refused, is by now."""

    sources: dict[str, Source]
    summaries: dict[str, SourceSummary]
    wanted: Assembly
    change: sync.Difference

    @classmethod
    def of(cls, sources: dict[str, Source], graph: Graph | None) -> "Plan":
        """Without a `graph`, the plan is for an empty one."""
        log.info("Working out what changes")
        everything = list(sources.values())
        with ThreadPoolExecutor(1) as reader:
            present = reader.submit(lambda: read_contents(graph) if graph else Contents.empty())
            wanted = assemble(everything)
            summaries = {source.key: SourceSummary.of(source, everything) for source in everything}
        change = sync.difference(present.result(), wanted)
        if graph:
            sync.check_nothing_is_lost(graph, change)
        return cls(sources, summaries, wanted, change)

    def report(self, keys: Sequence[str] = ()) -> Report:
        """`keys` are those of the sources that the user gave."""
        return Report.of(self.change, self.wanted, {key: self.summaries[key] for key in keys})


def load(graph: Graph, inputs: Inputs) -> Report:
    """Add the user's files, as `read_inputs` read them."""
    with changing(graph) as state:
        stored = stored_sources(graph)
        real = without_sample(stored)
        new, readings = new_sources(inputs, real)
        plan = Plan.of(admit(real, new), graph)
        notes = _leave_demo(graph, state, plan.sources) if _is_demo(state, stored) else []
        closing = carry_out(graph, stored, plan)
    report = _report(plan, inputs, new, readings)
    report.notes = [*notes, *_replacements(real, plan, new), *report.notes, *closing]
    return report


def _replacements(before: dict[str, Source], plan: Plan, new: list[Source]) -> Iterator[str]:
    admitted = [plan.sources[source.key] for source in new]
    for key, old in before.items():
        edited = any(key in now.follows and now != before.get(now.key) for now in admitted)
        if edited or key not in plan.sources or plan.sources[key].digest != old.digest:
            yield f"This replaced what was loaded before as {old.name}."


def dry_run(inputs: Inputs) -> Report:
    """What loading would do to an empty graph. No database is needed."""
    new, readings = new_sources(inputs, {})
    report = _report(Plan.of(admit({}, new), None), inputs, new, readings)
    report.notes.append("This was a dry run: nothing was written. Counts are for an empty graph.")
    return report


def without_sample(stored: dict[str, Source]) -> dict[str, Source]:
    return {key: source for key, source in stored.items() if source.origin != "sample"}


def new_sources(inputs: Inputs, loaded: dict[str, Source]) -> tuple[list[Source], list[Reading]]:
    """A source for each reading, and one for the notes, counted beside all the others."""
    new = [Source.of(format_name, reading) for format_name, reading in inputs.readings]
    readings = [reading for _, reading in inputs.readings]
    if inputs.notes:
        readings.append(corpus.counted(inputs.notes, list(admit(loaded, new).values())))
        new.append(Source.of(ANNOTATIONS, readings[-1]))
    return new, readings


def _report(plan: Plan, inputs: Inputs, new: list[Source], readings: list[Reading]) -> Report:
    report = plan.report([source.key for source in new])
    report.unused[:0] = [unused for reading in readings for unused in reading.unused]
    report.passed_over = inputs.passed_over
    report.corpus = readings[-1].summary
    if inputs.notes and plan.change.new_concepts["name"].has_nulls():
        report.notes.append("Text from notes is a name only if you ask for it with --name-column.")
    report.notes += corpus.outdated_corpora(list(plan.sources.values()), plan.wanted)
    for key in dict.fromkeys(source.key for source in new):
        report.notes[:0] = cautions(plan.sources[key], list(plan.sources.values()))
    return report


def unload(graph: Graph, name: str) -> Report:
    """Take out the source with this name, key or file name, as if it had never been loaded."""
    with changing(graph) as state:
        stored = stored_sources(graph)
        found = _called(stored, name) or _called(stored, InputFile(Path(name)).label)
        if not found and not state.loading:  # an interrupted unload has only its writing left
            raise KgError(f"No source is called {name!r}. `kg status` lists them.")
        plan = Plan.of({key: source for key, source in stored.items() if key not in found}, graph)
        report = plan.report()
        report.notes += carry_out(graph, stored, plan)
    return report


def _called(stored: dict[str, Source], name: str) -> set[str]:
    """The keys of one source, with those of its earlier edits that have the same name."""
    found = [source for source in stored.values() if name in (source.name, source.key)]
    keys = {source.key for source in found}
    if keys and not any(keys <= {source.key, *source.follows} for source in found):
        choices = ", ".join(
            f"{s.key} ({s.format}, release {s.release or 'unknown'})" for s in found
        )
        raise KgError(f"Several sources are called {name!r}. Give a key: {choices}.")
    return keys


def carry_out(graph: Graph, stored: dict[str, Source], plan: Plan) -> list[str]:
    """Put the plan's sources in place of `stored`, and return notes. The caller holds `changing`.

    The sources are stored first, so that whichever load comes next finishes an interrupted one.
    """
    written = [source for key, source in plan.sources.items() if source != stored.get(key)]
    removed = sorted(stored.keys() - plan.sources.keys())
    graph.write("internal/create_concept_constraint")
    graph.write(
        "internal/begin_load",
        format_version=FORMAT_VERSION,
        changes=int(bool(written or removed) or not plan.change.is_empty()),
        removed=removed,
        stored=[source.to_properties() for source in written],
    )
    sync.apply(graph, plan.change)
    graph.write("internal/create_text_index")  # a first load is quicker without it
    graph.write(
        "internal/finish_load",
        systems=plan.wanted.systems(),
        successors={key: item.superseded_by or None for key, item in plan.summaries.items()},
    )
    if plan.change.is_empty():
        return ["The graph already held all of this: no concept or edge changed."]
    if plan.change.moves_vectors() and (run := read_state(graph).run):
        return [f"To bring the vectors up to date, run `kg publish {run['name']}`."]
    return []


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
    notes = ["Took the demo's model-written sample out of the graph, and deleted the demo's run."]
    if kept := sorted(source.name for source in sources.values() if source.origin == "demo"):
        commands = " and ".join(f"`kg unload {name}`" for name in kept)
        notes.append(f"The demo's real ICD-10-CM and CCS codes stay. {commands} remove them.")
    return notes
