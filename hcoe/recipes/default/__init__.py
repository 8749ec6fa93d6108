"""The default recipe. A concept's depth gives its radius, and training its direction.

A direction has two blocks. The hierarchy block points towards a concept's ancestors, and the
relation block brings linked concepts together across systems.
"""

from hcoe.recipes.recipe import Recipe, deferred

DEFAULT = Recipe(
    "default",
    geometries=("poincare", "euclidean"),
    fit=deferred("hcoe.recipes.default.training:fit"),
    restore=deferred("hcoe.recipes.default.model:TextModel.restore"),
    scorer=deferred("hcoe.recipes.default.scorer:TextScorer"),
    takes_loss=True,
    radius_by_depth=True,
)
