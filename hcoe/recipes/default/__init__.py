"""The default recipe. A concept's depth gives its radius, and training its direction.

A direction has two blocks. The hierarchy block points towards a concept's ancestors, and the
relation block brings linked concepts together across systems.
"""

from typing import TYPE_CHECKING

from hcoe.common.settings import Settings
from hcoe.recipes.recipe import Recipe

if TYPE_CHECKING:
    from torch import Tensor

    from hcoe.recipes.model import Fit, Model, Training


def _fit(training: "Training") -> "Fit":
    from hcoe.recipes.default.training import fit  # torch is slow to import

    return fit(training)


def _restore(weights: "dict[str, Tensor]", features: int, settings: Settings) -> "Model":
    from hcoe.recipes.default.model import TextModel

    return TextModel.restore(weights, features, settings)


DEFAULT = Recipe(
    "default", geometries=("poincare", "euclidean"), fit=_fit, restore=_restore, takes_loss=True
)
