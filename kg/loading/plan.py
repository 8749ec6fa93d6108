"""Works out what a set of sources would change in the graph, and writes that change."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl

from hcoe.common.atomic import remove
from kg.common.run_record import matchers_folder
from kg.loading import sync
from kg.loading.assemble import Assembly, assemble
from kg.loading.note_text import remove_note_text
from kg.loading.report import Report, SourceSummary
from kg.loading.sources import Source
from kg.loading.versioning import superseded_systems
from kg.runs.freshness import adopt_bases, assess
from kg.store.connection import Graph
from kg.store.leftovers import expect_leftovers
from kg.store.receipts import discard_receipts
from kg.store.state import FORMAT_VERSION, read_state
from kg.store.tables import read_contents
from kg.terminology.columns import systems_in
from kg.terminology.contents import Contents
from kg.terminology.systems import LEVEL_PATTERNS, SYSTEMS

log = logging.getLogger(__name__)

UNCHANGED = "The graph already held all of this: no concept or edge changed."


@dataclass(frozen=True)
class Plan:
    """The graph that `sources` give, and how the present one differs. It has passed all checks."""

    sources: dict[str, Source]
    summaries: dict[str, SourceSummary]
    wanted: Assembly
    change: sync.Difference
    present: Contents

    @classmethod
    def of(cls, sources: dict[str, Source], graph: Graph | None) -> "Plan":
        """Plan for `graph`, or for an empty one if that is None."""
        log.info("Working out what changes")
        everything = list(sources.values())
        with ThreadPoolExecutor(1) as reader:
            present = reader.submit(lambda: read_contents(graph) if graph else Contents.empty())
            wanted = assemble(everything)
            summaries = {source.key: _summary(source, everything) for source in everything}
        change = sync.difference(present.result(), sync.present_decisions(graph), wanted)
        if graph:
            sync.check_nothing_is_lost(graph, change)
        return cls(sources, summaries, wanted, change, present.result())

    def outcome(self) -> Contents:
        """Return the graph as it will be, with the user's own edges."""
        own = self.present.edges.remove("managed").select(self.wanted.edges.columns)
        return Contents(self.wanted.concepts, pl.concat([self.wanted.edges, own]))

    def report(self, keys: Sequence[str] = ()) -> Report:
        """Report the change. `keys` are those of the sources that the user gave."""
        change, wanted = self.change, self.wanted
        # A load can hold the rows of earlier sources or release some, and then those show too.
        released = set(change.new_edges["source"].unique())
        unused = [
            item
            for key in dict.fromkeys([*keys, *wanted.waiting])
            for item in wanted.waiting[key]
            if key in keys or item.source in released or not change.stale_edges.is_empty()
        ]
        changes = sync.concept_changes(change, wanted), sync.edge_changes(change, wanted)
        report = Report([self.summaries[key] for key in dict.fromkeys(keys)], *changes, unused)
        if nameless := change.new_concepts.remove("retired")["name"].null_count():
            report.notes.append(
                f"{nameless:,} new concepts have no name, and get no vector until a loaded file "
                "names them."
            )
        return report


def _summary(source: Source, sources: list[Source]) -> SourceSummary:
    later = sorted(new.name for new in sources if superseded_systems(new, source))
    return SourceSummary(source.name, source.format, source.release, source.hash, later)


def carry_out(
    graph: Graph, stored: dict[str, Source], plan: Plan, departing: pl.DataFrame | None = None
) -> tuple[list[str], list[str]]:
    """Put the plan's sources in place of `stored`. Hold `write_lock` for it.

    Returns notes on what was done, and notes on the vectors that are out of date.

    The sources are stored first, so that whichever load comes next finishes an interrupted one. The
    `departing_names` leave the runs before that, while their corpus still tells which they are.
    """
    discard_receipts()
    before = read_state(graph)
    if not before.empty:
        adopt_bases(graph, before.run, plan.present)
    notes = []
    if departing is not None and len(departing):
        expect_leftovers(graph)
        notes += remove_note_text(graph, departing, plan.present, plan.outcome())
    written = [source for key, source in plan.sources.items() if source != stored.get(key)]
    removed = sorted(stored.keys() - plan.sources.keys())
    if changes := bool(written or removed) or not plan.change.is_empty():
        remove(matchers_folder())  # its indexes hold the terms that were approved
    graph.write("internal/create_concept_constraint")
    graph.write(
        "internal/begin_load",
        format_version=FORMAT_VERSION,
        changes=int(changes),
        removed=removed,
        stored=[source.to_properties() for source in written],
    )
    sync.apply(graph, plan.change)
    graph.write("internal/create_text_index")  # a first load is quicker without it
    if plan.wanted.concepts["omop_id"].count():
        graph.write("internal/create_omop_index")
    sources = (*written, *(stored[key] for key in removed))
    if plan.change.is_empty() and all(s.statements.abbreviations is None for s in sources):
        notes.append(UNCHANGED)
    served = read_state(graph).run
    on_vectors = assess(graph, served, plan.outcome()).summary()["notes"] if served else []
    graph.write(
        "internal/finish_load",
        systems=plan.wanted.systems(),
        successors={key: item.superseded_by or None for key, item in plan.summaries.items()},
        vouched={key: systems_in(s.statements.vouched) for key, s in plan.sources.items()},
        levels=LEVEL_PATTERNS,
        path_groupers=[f"{s.name} {name}" for s in SYSTEMS.values() for name in s.path_groupers],
    )
    return notes, on_vectors
