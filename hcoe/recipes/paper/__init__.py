"""HCOE as published: an affine map for each level, and a two-sided triplet loss."""

from hcoe.common.settings import Settings
from hcoe.recipes.recipe import Recipe, deferred

_OPTIONS = ("margin", "sides", "sibling_share", "validation_share", "patience")
_OWN = (
    "encoder",
    "pooling",
    "precision",
    "learning_rate",
    "weight_decay",
    "batch_size",
    "epochs",
    "serve",
)

PAPER = Recipe(
    "paper",
    options={name: getattr(Settings, name) for name in _OPTIONS},
    geometries=("poincare", "euclidean"),
    fit=deferred("hcoe.recipes.paper.training:fit"),
    restore=deferred("hcoe.recipes.paper.model:LevelProjection.restore"),
    defaults={name: getattr(Settings, name) for name in _OWN},
    takes_loss=True,
    learns_links=False,
    holds_out=True,
)
