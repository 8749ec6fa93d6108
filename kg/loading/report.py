"""What a load did, or would do."""

from dataclasses import dataclass, field
from typing import Any

from kg.loading.unknown import UnknownCode
from kg.parsing.choices import Usage
from kg.terminology.statements import Unused


@dataclass(frozen=True)
class Change:
    """What a load did to one system's concepts or one type of edge."""

    added: int
    changed: int
    removed: int
    total: int


@dataclass(frozen=True)
class ConceptChange(Change):
    """`retired` of the `total` are no longer in use."""

    retired: int


@dataclass(frozen=True)
class SourceSummary:
    """A loaded source. `superseded_by` names the later releases of it that are loaded."""

    name: str
    format: str
    release: str | None
    hash: str | None
    superseded_by: list[str]


@dataclass
class Report:
    """The sources that were given, changes by system and by edge type, and what was left out.

    `corpus` counts the notes that were given, as `Notes.summary` does. `tables` has the columns
    that were used and not used, and `unknown` the codes that no loaded vocabulary has.
    """

    sources: list[SourceSummary]
    concepts: dict[str, ConceptChange]
    edges: dict[str, Change]
    unused: list[Unused]
    passed_over: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    corpus: dict[str, Any] | None = None
    tables: list[Usage] = field(default_factory=list)
    unknown: list[UnknownCode] = field(default_factory=list)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Report":
        """Undo `asdict`."""
        rows = {"sources": SourceSummary, "unused": Unused, "tables": Usage, "unknown": UnknownCode}
        typed: dict[str, Any] = {
            name: [kind(**row) for row in fields[name]] for name, kind in rows.items()
        }
        for name, change in (("concepts", ConceptChange), ("edges", Change)):
            typed[name] = {key: change(**counts) for key, counts in fields[name].items()}
        return cls(**fields | typed)
