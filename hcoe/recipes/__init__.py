"""The ways to train vectors. To add one, put a file with its `Recipe` here. This needs no torch."""

from dataclasses import fields

from hcoe.common.registry import records_in
from hcoe.common.settings import Custom, Settings
from hcoe.errors import HcoeError
from hcoe.recipes.losses import loss_of
from hcoe.recipes.recipe import Recipe

_SLOW_TO_IMPORT = ("model", "parents", "scorer", "training")
RECIPES = records_in(__name__, Recipe, skip=_SLOW_TO_IMPORT)

_FIELDS = {field.name: field.default for field in fields(Settings)}
_BUILT_IN_OPTIONS = {name for recipe in RECIPES.values() for name in recipe.options}


def recipe_called(name: str) -> Recipe:
    """Return the built-in recipe of this name, or the user's that a `Custom` name carries."""
    recipe = name.value if isinstance(name, Custom) else RECIPES.get(name)
    if not isinstance(recipe, Recipe):
        raise HcoeError(
            f"There is no recipe {name!r}. Choose from {', '.join(RECIPES)}, or give "
            "`recipe_settings` a `Recipe` of your own."
        )
    return recipe


def checked_recipe(settings: Settings) -> Recipe:
    """Return the recipe of `settings`, and refuse any setting that it would ignore."""
    recipe = recipe_called(settings.recipe)
    if settings.geometry not in recipe.geometries:
        raise HcoeError(
            f"The recipe {recipe.name} cannot train in the geometry {settings.geometry}. Give "
            f"`geometry=` as {' or '.join(recipe.geometries)}."
        )
    read = set(recipe.options)
    if loss_of(settings):
        if not recipe.takes_loss:
            raise HcoeError(f"The recipe {recipe.name} has a loss of its own. Leave out `loss=`.")
        read = read | {"margin"} if settings.loss == "triplet" else read - {"margin"}
    defaults = _FIELDS | dict(recipe.options)
    changed = {n for n in _BUILT_IN_OPTIONS & _FIELDS.keys() if settings.option(n) != defaults[n]}
    for name in sorted((changed | settings.options.keys()) - read):
        others = [r for r in RECIPES.values() if name in r.options and r is not recipe]
        raise HcoeError(
            f"The recipe {recipe.name}{' with this loss' * bool(settings.loss)} does not read "
            f"`{name}=`. Its options are: {', '.join(sorted(read)) or 'none'}."
            + "".join(f' `recipe="{other.name}"` reads it.' for other in others)
        )
    return recipe
