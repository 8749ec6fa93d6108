"""The user's choices for reading and counting annotated notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kg.errors import KgError


@dataclass(frozen=True)
class Corpus:
    """`min_count` is in patients, or notes where they are unknown. `max_edges` holds for each
    concept in each stratum. `notes` and `admissions` are tables that give each note its patient,
    its time and its stay. `code_column` may be several headers, each with or without `=SYSTEM`.
    A `patient_column` of "none" says that no column is the patient.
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
            raise KgError("The corpus needs a name. Give --corpus NAME.")
        for option, value in (("--min-count", self.min_count), ("--max-edges", self.max_edges)):
            if value < 1:
                raise KgError(f"{option} is {value}. Give 1 or more.")
        if not 0 < self.early_fraction < 1:
            raise KgError(
                f"--early-fraction is {self.early_fraction:g}. Give a share between 0 and 1, "
                "such as 0.7."
            )
