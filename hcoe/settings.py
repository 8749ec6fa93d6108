"""The settings of a named recipe. This imports no torch."""

from dataclasses import replace

from hcoe.common.settings import Pooling, Recipe, Settings, Sides, Vector
from hcoe.encoders.aliases import ENCODER_ALIASES, encoder_called, pooling_of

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
        pooling=pooling or pooling_of(model) or base.pooling,
        epochs=base.epochs if epochs is None else epochs,
        seed=seed,
        dimension=base.dimension if dimension is None else dimension,
        serve=serve or base.serve,
        sides=sides,
    )
