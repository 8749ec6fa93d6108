"""Training settings and the named recipes. Importing this does not import torch."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hcoe.encoder_files import own_pooling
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
UNTRAINED_SYSTEMS = frozenset({"PHECODE", "PHECODEX"})
"""PheCodes are the paper's unseen test, so their hierarchies and maps are not trained on."""

LEVELS = 5
MASKED = -1
"""Stands in a path for a level that the concept does not have."""

ENCODER_ALIASES = {
    "biobert": "dmis-lab/biobert-v1.1",
    "clinicalbert": "emilyalsentzer/Bio_ClinicalBERT",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sapbert": "cambridgeltl/SapBERT-from-PubMedBERT-fulltext",
}

# The aliases that were trained for one pooling. The others take the recipe's.
_OWN_POOLING: dict[str, Pooling] = {
    ENCODER_ALIASES["minilm"]: "mean",
    ENCODER_ALIASES["multilingual"]: "mean",
    ENCODER_ALIASES["sapbert"]: "cls",
}


def encoder_called(text: str) -> str:
    """An alias, or one of their models without its publisher, in full. Anything else as it is."""
    short = {model.partition("/")[2].lower(): model for model in ENCODER_ALIASES.values()}
    if text.lower() in short and Path(text).is_dir():
        return text
    return (short | ENCODER_ALIASES).get(text.lower(), text)


def _pooling_of(encoder: str) -> Pooling | None:
    """That which the checkpoint was trained for, if its files say so or it is a known one."""
    if encoder in ENCODER_ALIASES.values():
        return _OWN_POOLING.get(encoder)
    if (own := own_pooling(encoder)) is None:
        by_name = {Path(model).name.lower(): pooling for model, pooling in _OWN_POOLING.items()}
        return by_name.get(Path(encoder).name.lower())
    if own.layers or own.lower_case or (own.max_tokens or MAX_TOKENS) < MAX_TOKENS:
        return "own"
    return "mean" if own.modes == ["mean"] else "cls" if own.modes == ["cls"] else "own"


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run's vectors, given the graph. The defaults are the paper's.

    Only the paper recipe reads `margin`, `sides`, `sibling_share`, `validation_share` and
    `patience`.
    """

    recipe: Recipe = "paper"
    encoder: str = ENCODER_ALIASES["biobert"]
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


RECIPES: dict[Recipe, Settings] = {
    "paper": Settings(),
    "default": Settings(
        recipe="default",
        encoder=ENCODER_ALIASES["minilm"],
        pooling="mean",
        learning_rate=3e-3,
        weight_decay=0.01,
        batch_size=512,
        epochs=40,
        serve="node",
    ),
}


def recipe_settings(
    recipe: Recipe = "default",
    *,
    encoder: str | None = None,
    pooling: Pooling | None = None,
    epochs: int | None = None,
    seed: int = 0,
    dimension: int | None = None,
    serve: Vector | None = None,
    sides: Sides = "both",
) -> Settings:
    """A recipe with the user's choices applied. `encoder` is an alias, a hub name or a folder."""
    base = RECIPES[recipe]
    model = base.encoder if encoder is None else encoder_called(encoder)
    return replace(
        base,
        encoder=model,
        pooling=pooling or _pooling_of(model) or base.pooling,
        epochs=base.epochs if epochs is None else epochs,
        seed=seed,
        dimension=base.dimension if dimension is None else dimension,
        serve=serve or base.serve,
        sides=sides,
    )
