"""What one benchmark run compares. Importing this does not import torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hcoe.common.settings import Baseline, Pooling, Settings, Sides
from hcoe.errors import HcoeError
from hcoe.settings import RecipeName, recipe_settings

_ABLATIONS: dict[str, Sides] = {
    "parent side only": "parent",
    "child side only": "child",
    "no training": "none",
}


@dataclass(frozen=True)
class Entrant:
    """A model. Without `path_sum` it has its node vectors alone, and takes the paper's tasks."""

    name: str
    settings: Settings
    path_sum: bool = True


@dataclass(frozen=True)
class Plan:
    """All recipes use one `encoder`, so that they differ in their training alone.

    `other_encoders` are compared frozen. With `on_validation` no test data is scored.
    """

    seeds: Sequence[int] = (0,)
    recipes: Sequence[RecipeName] = ("default", "paper")
    encoder: str = "minilm"
    pooling: Pooling | None = None
    dimensions: Sequence[int] = (Settings.dimension,)
    epochs: int | None = None
    ablations: bool = False
    baselines: Sequence[Baseline] = ()
    other_encoders: Sequence[str] = ()
    on_validation: bool = False

    def __post_init__(self) -> None:
        lists = {
            "seed": self.seeds,
            "recipe": self.recipes,
            "baseline": self.baselines,
            "dimension": self.dimensions,
        }
        for option, values in lists.items():
            if len(set(values)) < len(values):
                raise HcoeError(f"A --{option} is given twice. Give each once.")
        if not (self.seeds and self.recipes and self.dimensions):
            raise HcoeError("Give at least one seed, one recipe and one dimension.")
        for seed in self.seeds:  # a bad setting fails now, and not after the first model
            for model in self.models():
                replace(model.settings, seed=seed)

    def models(self) -> list[Entrant]:
        """Those that share their settings, and so their training, are next to each other."""
        models = []
        for recipe in self.recipes:
            for dimension in self.dimensions:
                base = self._settings(recipe, dimension)
                name = recipe if dimension == Settings.dimension else f"{recipe}, {dimension}-d"
                models.append(Entrant(name, base))
                if dimension != self.dimensions[0]:
                    continue
                if self.ablations or base.serve == "node":
                    models.append(Entrant(f"{name}, no path sum", base, path_sum=False))
                if self.ablations and recipe == "paper":
                    sides = _ABLATIONS.items()
                    models += [Entrant(f"{name}, {x}", replace(base, sides=s)) for x, s in sides]
        return models

    def frozen(self) -> dict[str, tuple[str, Pooling]]:
        """Each frozen encoder and its pooling, by name. The first is the nearest-name rule's."""
        own = self._settings(self.recipes[0], Settings.dimension)
        others = [recipe_settings(encoder=encoder) for encoder in self.other_encoders]
        named = {f"frozen {settings.encoder}": settings for settings in others}
        return {n: (s.encoder, s.pooling) for n, s in ({"frozen encoder": own} | named).items()}

    def _settings(self, recipe: RecipeName, dimension: int) -> Settings:
        return recipe_settings(
            recipe,
            encoder=self.encoder,
            pooling=self.pooling,
            epochs=self.epochs,
            dimension=dimension,
        )
