"""Makes a run's settings from a recipe and the user's choices. This imports no torch."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal

from hcoe.common.settings import (
    CUSTOM,
    Custom,
    GeometryName,
    Pooling,
    Precision,
    Settings,
    Sides,
    Vector,
)
from hcoe.encoders.aliases import ENCODER_ALIASES, encoder_called, pooling_of
from hcoe.recipes import RECIPES, checked_recipe, recipe_called
from hcoe.recipes.losses import LOSSES, Loss
from hcoe.recipes.recipe import Recipe

if TYPE_CHECKING:
    RecipeName = str
else:  # the commands take their choices from it
    RecipeName = Literal[tuple(RECIPES)]

_USUAL = {
    "encoder": ENCODER_ALIASES["minilm"],
    "pooling": "mean",
    "precision": "int8",
    "learning_rate": 3e-3,
    "weight_decay": 0.01,
    "batch_size": 512,
    "epochs": 40,
    "serve": "node",
}
"""For whatever a recipe's `defaults` leave open."""


def recipe_settings(
    recipe: str | Recipe = "default",
    *,
    encoder: str | None = None,
    pooling: Pooling | None = None,
    precision: Precision | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    dimension: int | None = None,
    serve: Vector | None = None,
    sides: Sides | None = None,
    learning_rate: float | None = None,
    geometry: GeometryName | None = None,
    curvature: float | None = None,
    loss: str | Loss | None = None,
    batch_size: int | None = None,
    weight_decay: float | None = None,
    **options: Any,
) -> Settings:
    """Make the settings of a training. Whatever is None takes the recipe's default.

    Args:
        recipe: "default", "paper", or a `Recipe` of your own.
        encoder: The frozen language model: an alias, a name on the hub, or a folder.
        pooling: How its tokens become one vector. By default, as the encoder was trained.
        precision: The encoder's: "int8", or "float32" as in the paper recipe and on a GPU.
        epochs: How long to train.
        seed: The same seed gives the same vectors.
        dimension: The size of the vectors, 8 to 1,024.
        serve: Whether "node" or "path" vectors are the usual ones.
        sides: Which of the paper recipe's two losses to use.
        learning_rate: That of the dense layers.
        geometry: "poincare" or "euclidean". Only runs in the Poincaré ball can be published.
        curvature: c, for a ball of curvature −c and radius 1/√c. By default 1/dimension.
        loss: "triplet", "softmax", or a function as described in `hcoe.recipes.losses`.
        batch_size: The anchors in a step.
        weight_decay: That of the dense layers.
        **options: The recipe's own, such as the paper's `margin`. Any other is refused.

    Returns:
        The settings, for `train`.

    Example:
        >>> recipe_settings(dimension=32, loss="triplet").curvature
        0.03125
    """
    given = dict(locals())  # the arguments, by name
    given |= given.pop("options")
    name = _name_of(given.pop("recipe"), RECIPES)
    own = recipe_called(name)
    chosen: dict[str, Any] = {**_USUAL, "geometry": own.geometries[0], **own.defaults}
    chosen |= own.options
    chosen |= {key: _plain(value) for key, value in given.items() if value is not None}
    chosen["encoder"] = encoder_called(str(chosen["encoder"]))
    chosen["pooling"] = pooling or pooling_of(chosen["encoder"]) or chosen["pooling"]
    if "loss" in chosen:
        chosen["loss"] = _name_of(chosen["loss"], LOSSES)
    shared = {
        field.name: chosen.pop(field.name) for field in fields(Settings) if field.name in chosen
    }
    settings = Settings(name, **shared, options=chosen)
    checked_recipe(settings)
    return settings


def _name_of(value: Any, built_in: dict[str, Any]) -> str:
    """Name a recipe or a loss. A user's own is `Custom`, whatever it calls itself."""
    if isinstance(value, str):
        return value
    name = value.name if isinstance(value, Recipe) else getattr(value, "__name__", None)
    name = name or type(value).__name__
    return name if built_in.get(name) is value else Custom(CUSTOM + name, value)


def _plain(value: Any) -> Any:
    """Turn a number of numpy's into Python's, which JSON can hold."""
    return value.item() if getattr(value, "shape", None) == () else value
