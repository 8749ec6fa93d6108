"""Training settings, and the constants that all of hcoe shares. This imports no torch."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

from hcoe.errors import HcoeError

Pooling = Literal["mean", "words", "cls", "pooler", "own"]
"""`mean` is over all tokens, and `words` over all but the special ones. `own` is all that a
sentence-transformers checkpoint does with its tokens.
"""
Precision = Literal["int8", "float32"]
"""That of the encoder's matrix products. In int8 it is twice as quick, and a little less exact."""
GeometryName = Literal["poincare", "euclidean"]
Sides = Literal["both", "parent", "child", "none"]
Baseline = Literal["poincare", "cones", "rotate"]
Vector = Literal["path", "node"]

DIMENSIONS = range(8, 1025)
CURVATURES = (1e-6, 100)

MAX_TOKENS = 128

MIN_NPMI = 0.3
"""The default recipe learns from all co-occurrences, and draws together the pairs that reach it."""

LEVELS = 5
MASKED = -1
"""Stands in a path for a level that the concept does not have."""


CUSTOM = "custom:"


class Custom(str):
    """The name that a run records for a user's recipe or loss, such as "custom:mine".

    Its `value` is the recipe or the function. That lives in memory only, and is never saved.
    """

    value: Any

    def __new__(cls, name: str, value: Any = None) -> Self:
        custom = super().__new__(cls, name)
        custom.value = value
        return custom

    def __deepcopy__(self, memo: object) -> Self:
        return self  # or `asdict` would copy whatever the user's function holds


class _Implied(float):
    """A curvature that nobody chose, which follows the dimension through `dataclasses.replace`."""


IMPLIED = _Implied()


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run's vectors, given the graph. The defaults are the paper's.

    `hcoe.settings.recipe_settings` makes them, and describes them. `margin`, `sides`,
    `sibling_share`, `validation_share` and `patience` are the paper recipe's options, and
    `options` holds those of other recipes.
    """

    recipe: str = "paper"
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
    geometry: GeometryName = "poincare"
    curvature: float = IMPLIED
    loss: str | None = None
    precision: Precision = "float32"
    options: dict[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name, kind in _CHOICES.items():
            if (value := getattr(self, name)) not in get_args(kind):
                raise HcoeError(f"`{name}=` is {value!r}. Give {', '.join(get_args(kind))}.")
        for name, limits in _RANGES.items():
            _check_range(name, getattr(self, name), *limits)
        is_ball = self.geometry == "poincare"
        if isinstance(self.curvature, _Implied):
            object.__setattr__(self, "curvature", _Implied(1 / self.dimension if is_ball else 0))
        elif is_ball:
            _check_range("curvature", self.curvature, float, *CURVATURES)
            object.__setattr__(self, "curvature", float(self.curvature))
        elif self.curvature != 0:
            raise HcoeError("Euclidean space has no curvature. Leave out `curvature=`.")
        try:
            object.__setattr__(self, "options", json.loads(json.dumps(self.options)))
        except TypeError as error:
            raise HcoeError(f"An option cannot be saved: {error}. Give numbers or text.") from error

    def option(self, name: str) -> Any:
        """Return the value of one of the recipe's options."""
        return self.options[name] if name in self.options else getattr(self, name)

    @property
    def encoding(self) -> tuple[str, Pooling, Precision]:
        """All that decides the features of a name."""
        return self.encoder, self.pooling, self.precision

    @property
    def is_custom(self) -> bool:
        """Whether the recipe or the loss is a user's own."""
        return any(name.startswith(CUSTOM) for name in (self.recipe, self.loss or ""))


_CHOICES = {
    "pooling": Pooling,
    "precision": Precision,
    "serve": Vector,
    "sides": Sides,
    "geometry": GeometryName,
}
_RANGES: dict[str, tuple[type, float, float]] = {
    "dimension": (int, DIMENSIONS[0], DIMENSIONS[-1]),
    "epochs": (int, 1, math.inf),
    "seed": (int, 0, 2**32 - 1),
    "batch_size": (int, 1, math.inf),
    "patience": (int, 1, math.inf),
    "learning_rate": (float, 0, math.inf),
    "weight_decay": (float, 0, math.inf),
    "margin": (float, 0, math.inf),
    "sibling_share": (float, 0, 1),
    "validation_share": (float, 0, 1),
}


def _check_range(name: str, value: Any, kind: type, low: float, high: float) -> None:
    is_number: bool = isinstance(value, (kind, int))
    if not (is_number and low <= value <= high and value < math.inf):
        what = "a whole number" if kind is int else "a number"
        span = f"from {low} to {high}" if high < math.inf else f"of {low} or more"
        raise HcoeError(f"`{name}=` is {value!r}, which is out of range. Give {what} {span}.")
