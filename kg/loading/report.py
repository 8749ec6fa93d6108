"""What a load did, or would do."""

from dataclasses import dataclass, field
from typing import Any

from kg.loading import sync
from kg.loading.assemble import Assembly
from kg.loading.sources import Source
from kg.loading.unknown import UnknownCode
from kg.loading.versioning import superseded_systems
from kg.parsing.choices import Usage
from kg.terminology.statements import Unused


@dataclass(frozen=True)
class SourceSummary:
    """A loaded source. `superseded_by` names the later releases of it that are loaded."""

    name: str
    format: str
    release: str | None
    hash: str | None
    superseded_by: list[str]

    @classmethod
    def of(cls, source: Source, sources: list[Source]) -> "SourceSummary":
        later = sorted(new.name for new in sources if superseded_systems(new, source))
        return cls(source.name, source.format, source.release, source.hash, later)


@dataclass
class Report:
    """The sources that were given, changes by system and by edge type, and what was left out.

    `corpus` counts the notes that were given, as `Notes.summary` does. `tables` has the columns
    that were used and not used, and `unknown` the codes that no loaded vocabulary has.
    """

    sources: list[SourceSummary]
    concepts: dict[str, sync.ConceptChange]
    edges: dict[str, sync.Change]
    unused: list[Unused]
    passed_over: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    corpus: dict[str, Any] | None = None
    tables: list[Usage] = field(default_factory=list)
    unknown: list[UnknownCode] = field(default_factory=list)

    @classmethod
    def of(
        cls, change: sync.Difference, wanted: Assembly, given: dict[str, SourceSummary]
    ) -> "Report":
        # A load can hold the rows of earlier sources or release some, and then those show too.
        released = set(change.new_edges["source"].unique())
        unused = [
            item
            for key in dict.fromkeys([*given, *wanted.waiting])
            for item in wanted.waiting[key]
            if key in given or item.source in released or not change.stale_edges.is_empty()
        ]
        changes = sync.concept_changes(change, wanted), sync.edge_changes(change, wanted)
        report = cls(list(given.values()), *changes, unused)
        if nameless := change.new_concepts.remove("retired")["name"].null_count():
            report.notes.append(
                f"{nameless:,} new concepts have no name, and get no vector until a loaded file "
                "names them."
            )
        return report
