"""HCOE as published: an affine map for each level, and a two-sided triplet loss."""

from typing import TYPE_CHECKING

from hcoe.common.settings import Settings
from hcoe.recipes.recipe import Recipe

if TYPE_CHECKING:
    from torch import Tensor

    from hcoe.recipes.model import Fit, Model, Training


def _fit(training: "Training") -> "Fit":
    from hcoe.recipes.paper.training import fit  # torch is slow to import

    return fit(training)


def _restore(weights: "dict[str, Tensor]", features: int, settings: Settings) -> "Model":
    from hcoe.recipes.paper.model import LevelProjection

    return LevelProjection.restore(weights, features, settings)


_OPTIONS = ("margin", "sides", "sibling_share", "validation_share", "patience")
_OWN = ("encoder", "pooling", "learning_rate", "weight_decay", "batch_size", "epochs", "serve")

PAPER = Recipe(
    "paper",
    options={name: getattr(Settings, name) for name in _OPTIONS},
    geometries=("poincare", "euclidean"),
    fit=_fit,
    restore=_restore,
    defaults={name: getattr(Settings, name) for name in _OWN},
    takes_loss=True,
    learns_links=False,
)
