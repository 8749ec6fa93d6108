"""Adds sources to the graph and takes them out."""

from collections.abc import Iterator
from pathlib import Path

from kg.errors import KgError
from kg.loading import corpus
from kg.loading.admission import admit
from kg.loading.demo import is_demo, leave_demo
from kg.loading.plan import Plan, carry_out
from kg.loading.report import Report
from kg.loading.sources import Source, stored_sources
from kg.loading.succession import cautions
from kg.readers.collector import Reading
from kg.readers.files import InputFile
from kg.readers.formats import ANNOTATIONS
from kg.readers.inputs import Inputs
from kg.store.connection import Graph
from kg.store.locks import changing


def load(graph: Graph, inputs: Inputs) -> Report:
    """Add the user's files, as `read_inputs` read them."""
    with changing(graph) as state:
        stored = stored_sources(graph)
        real = without_sample(stored)
        new, readings = new_sources(inputs, real)
        plan = Plan.of(admit(real, new), graph)
        notes = leave_demo(graph, state, plan.sources) if is_demo(state, stored) else []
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
