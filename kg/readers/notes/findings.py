"""What the readers of one corpus learn beside its mentions."""

from kg.parsing.rows import SkippedRows
from kg.readers.notes.patient_column import Suspects


class Findings(SkippedRows):
    """The rows left out, the columns that could be the patient, and `unasserted`: whether some
    notes' mentions come with no word on negation.
    """

    def __init__(self, corpus: str) -> None:
        super().__init__(corpus)
        self.suspects = Suspects()
        self.unasserted = False
