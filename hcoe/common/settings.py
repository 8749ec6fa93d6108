"""Training settings, and the constants that all of hcoe shares. This imports no torch."""

from dataclasses import dataclass
from typing import Literal

from hcoe.errors import HcoeError

Pooling = Literal["mean", "words", "cls", "pooler", "own"]
"""`mean` is over all tokens, and `words` over all but the special ones. `own` is all that a
sentence-transformers checkpoint does with its tokens.
"""
Recipe = Literal["default", "paper"]
Sides = Literal["both", "parent", "child", "none"]
Baseline = Literal["poincare", "cones", "rotate"]
Vector = Literal["path", "node"]

DIMENSIONS = range(8, 1025)

MAX_TOKENS = 128

MIN_NPMI = 0.3
"""The default recipe learns from the co-occurrences that reach it."""

LEVELS = 5
MASKED = -1
"""Stands in a path for a level that the concept does not have."""


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run's vectors, given the graph. The defaults are the paper's.

    Only the paper recipe reads `margin`, `sides`, `sibling_share`, `validation_share` and
    `patience`.
    """

    recipe: Recipe = "paper"
    encoder: str = "dmis-lab/biobert-v1.1"
    pooling: Pooling = "pooler"
    dimension: int = 256
    margin: float = 5.0
    learning_rate: float = 1e-4
    weight_decay: float = 1e-5
    batch_size: int = 64
    epochs: int = 20
    serve: Vector = "path"
    sides: Sides = "both"
    # The paper leaves these open.
    sibling_share: float = 0.5
    validation_share: float = 0.1
    patience: int = 3
    seed: int = 0

    def __post_init__(self) -> None:
        if self.epochs < 1:
            raise HcoeError(f"Cannot train for {self.epochs} epochs. Give 1 or more.")
        if not 0 <= self.seed < 2**32:
            raise HcoeError(f"The seed {self.seed} is out of range. Give 0 to {2**32 - 1}.")
        if self.dimension not in DIMENSIONS:
            raise HcoeError(
                f"The dimension {self.dimension} is out of range. "
                f"Give {DIMENSIONS[0]} to {DIMENSIONS[-1]}."
            )
        if self.sides != "both" and self.recipe != "paper":
            raise HcoeError("--sides chooses among the paper's losses. Add --recipe paper.")

    @property
    def curvature(self) -> float:
        """The ball has curvature −c with c = 1/dimension, and so radius √dimension."""
        return 1 / self.dimension
