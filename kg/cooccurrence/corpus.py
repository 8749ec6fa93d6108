"""The user's choices for reading and counting annotated notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kg.errors import KgError


@dataclass(frozen=True)
class Corpus:
    """The name of a set of annotated notes, and how to read and count them.

    Args:
        name: What the graph and the queries call it.
        min_count: The patients, or notes where they are unknown, that a concept or pair needs.
        name_column: The header of text that may name a concept that no vocabulary names.
        max_edges: The most edges of a concept in each stratum.
        notes: Tables that give each note its patient, its time and its stay.
        admissions: Tables of the stays.
        early_fraction: The share of a stay in which a note is early.
        literal_times: Whether a date means its midnight, as in the paper, and not its whole day.
        document_column: The header of the notes' ids.
        code_column: The header of the codes, or several, each with or without `=SYSTEM`.
        patient_column: The header of the patients' ids, or "none" if no column has them.

    Example:
        >>> Corpus("ward", min_count=10).max_edges
        100
    """

    name: str
    min_count: int = 5
    name_column: str | None = None
    max_edges: int = 100
    notes: Sequence[Path | str] = ()
    admissions: Sequence[Path | str] = ()
    early_fraction: float = 0.7
    literal_times: bool = False
    document_column: str | None = None
    code_column: str | Sequence[str] | None = None
    patient_column: str | None = None

    @property
    def code_columns(self) -> list[str]:
        named = self.code_column or []
        return [named] if isinstance(named, str) else list(named)

    @property
    def without_patients(self) -> bool:
        return (self.patient_column or "").lower() == "none"

    @property
    def patient_header(self) -> str | None:
        return None if self.without_patients else self.patient_column

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise KgError("The corpus needs a name. Give one as `corpus=`.")
        for option, value in (("min_count", self.min_count), ("max_edges", self.max_edges)):
            if value < 1:
                raise KgError(f"`{option}=` is {value}. Give 1 or more.")
        if not 0 < (share := self.early_fraction) < 1:
            raise KgError(
                f"`early_fraction=` is {share:g}. Give a share between 0 and 1, such as 0.7."
            )
