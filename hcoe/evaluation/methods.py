"""What the benchmark asks of anything that it compares."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from hcoe.common.methods import Kind

Relation = Literal["ancestor", "parent", "indication", "similar"]
Vectors = Literal["node", "served", "any"]


@dataclass(frozen=True)
class Question:
    """Pairs of rows of the training graph, and the relation to score between them.

    Is `right` an ancestor of `left`, its parent, an indication of it, or of the same PheCode?
    `vectors` says which of a model's may answer.
    """

    relation: Relation
    left: Tensor
    right: Tensor
    vectors: Vectors = "served"


@dataclass(frozen=True)
class Placing:
    """Held-out concepts, as `rows` of the full graph, to be placed among `candidates`.

    `known` has the (concept, candidate) columns of the training graph. `level` is None in a DAG.
    """

    rows: Tensor
    candidates: Tensor
    known: Tensor
    system: str
    level: int | None


class Method:
    """Anything that is compared. Higher scores mean yes, and it may leave a test unanswered."""

    kind: Kind = "rule"
    calibrated = False
    paper_tasks_only = False

    def __init__(self, name: str, remark: str = "", *, learned_links: bool = False) -> None:
        self.name, self.remark, self.learned_links = name, remark, learned_links

    def answer(self, question: Question) -> dict[str, Tensor]:
        """Score the pairs in each of its ways, the plainest first. Validation picks one."""
        return {}

    def place(self, placing: Placing) -> Tensor | None:
        """Score rows × candidates. If the method is `calibrated`, the scores are logits."""
        return None
