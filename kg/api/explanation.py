"""Related concepts with their evidence: what `graph.explain` gives and `kg related` prints."""

from dataclasses import dataclass, field
from typing import Any, Generic

from kg.api.display import Line, Parts, Result, Section, marked, remarks, titled
from kg.api.session import CONCEPT, Rows, Table

EXPLAINED = {"section": str} | CONCEPT | {"distance": float, "evidence": str, "detail": str}
EXPLAINED |= {"variants": int, "retired": bool, "stale": bool}

_TITLES = {
    "nearest": "The nearest",
    "family": "Its own family",
    "outside": "Others that go with it",
    "drugs": "Drugs",
    "diagnoses": "Diagnoses",
    "counterparts": "In other systems",
}
_CAUTION = (
    "A link is its source's, may be of the substance by another route, and is no medical advice."
)


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Result, Generic[Table]):
    """The concepts that are related to one, by section, each with the reason.

    Attributes:
        table: `section`, `id`, `name`, `distance`, `evidence`, `detail`, `variants`, `retired` and
            `stale`. The evidence is "recorded link", "link of its class", "occur together",
            "shared group" or "the model alone".
        notes: By section, that nothing is known, or what was left out.
    """

    table: Table
    notes: dict[str, str]
    origin: dict[str, Any] = field(repr=False)
    rows: Rows = field(repr=False)

    def parts(self) -> Parts:
        if not (self.rows or self.notes):
            yield Line(f"Nothing is related to {titled(self.origin)}")
            return
        yield Line(f"Related to {titled(self.origin)}", "bold")
        for section, title in _TITLES.items():
            if rows := [row for row in self.rows if row["section"] == section]:
                yield Section(title, ("Id", "Name", "Distance", "Evidence"), map(_cells, rows))
            elif section in self.notes:
                yield Line(f"\n{title}", "bold")
            if section in self.notes:
                yield Line(self.notes[section])
            if rows and section in ("drugs", "diagnoses"):
                yield Line(_CAUTION, "dim")


def _cells(row: dict[str, Any]) -> tuple[Any, ...]:
    evidence = ": ".join(filter(None, (row["evidence"], row["detail"])))
    return (
        row["id"],
        marked(row),
        row.get("distance"),
        "; ".join(filter(None, (evidence, remarks(row)))),
    )
