"""What the readers of one corpus learn beside its mentions."""

from kg.parsing.rows import SkippedRows
from kg.readers.notes.patient_column import Suspects


class Findings(SkippedRows):
    """A corpus's skipped rows, and its columns that could be the patient.

    `unasserted` is whether some file says nothing of whether its mentions are negated.
    """

    def __init__(self, corpus: str) -> None:
        super().__init__(corpus)
        self.suspects = Suspects()
        self.unasserted = False
