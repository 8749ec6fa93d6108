"""What the readers of one corpus learn beside its mentions."""

from kg.readers.notes.patient_column import Suspects
from kg.readers.rows import Ledger


class Findings(Ledger):
    """The rows left out, the columns that could be the patient, and `unasserted`: whether some
    notes' mentions come with no word on negation.
    """

    def __init__(self, corpus: str) -> None:
        super().__init__(corpus)
        self.suspects = Suspects()
        self.unasserted = False
