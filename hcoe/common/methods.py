"""What the methods of both benchmarks share."""

from typing import Literal

from torch import Tensor

from hcoe.errors import HcoeError

Kind = Literal["model", "baseline", "rule"]
"""A model is one of the recipes, and a rule learns nothing."""


def checked(values: Tensor, what: str) -> Tensor:
    """Refuse NaN, which compares as "not nearer" and could give a broken model a perfect score."""
    if not values.isfinite().all():
        raise HcoeError(f"{what} are not all finite, so they cannot be scored.")
    return values
