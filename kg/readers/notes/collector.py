"""What the readers of one corpus share."""

from kg.cooccurrence.corpus import Corpus
from kg.parsing.rows import SkippedRows
from kg.readers.notes.patient_column import Suspects


class CorpusCollector(SkippedRows):
    """The user's options for a corpus, its skipped rows, and its columns that could be the patient.

    `unasserted` is whether some file says nothing of whether its mentions are negated.
    """

    def __init__(self, corpus: Corpus, system: str | None) -> None:
        super().__init__(corpus.name)
        self.corpus, self.system = corpus, system
        self.suspects = Suspects()
        self.unasserted = False
