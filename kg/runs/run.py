"""A trained run and its folder: JSON, Parquet and safetensors, with no pickles.

Opening one imports no torch.
"""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from numpy.typing import NDArray
from safetensors.numpy import save_file

from hcoe.common.arrays import Arrays
from hcoe.common.atomic import atomic
from hcoe.common.mapped import read_arrays
from hcoe.common.settings import CUSTOM, Custom
from hcoe.recipes import RECIPES, recipe_called
from hcoe.recipes.recipe import Recipe
from hcoe.recipes.scorer import Scorer
from kg.common.home import exclusive
from kg.common.run_record import (
    RunRecord,
    name_taken,
    read_folder,
    read_record,
    run_folder,
)
from kg.errors import KgError
from kg.runs import folder as files
from kg.runs.embeddings import Embeddings

if TYPE_CHECKING:
    from torch import Tensor

    from hcoe.recipes.model import Model


def as_tensor(array: NDArray[Any]) -> "Tensor":
    """Wrap an array without copying it."""
    import torch  # it is slow to import, and not always needed

    return torch.from_numpy(array)


@dataclass(frozen=True)
class Run:
    """All that one training gave. `basis` is as in kg.runs.basis: format version 1 had none."""

    record: RunRecord
    weights: Arrays
    embeddings: Embeddings
    basis: pl.DataFrame | None = None

    @property
    def recipe(self) -> Recipe | None:
        """The recipe that it was trained by, or None if this program does not have it."""
        name = self.record.settings.recipe
        return recipe_called(name) if isinstance(name, Custom) else RECIPES.get(name)

    @property
    def learns_links(self) -> bool:
        """As in `Recipe`. One that is not here may have."""
        return self.recipe is None or self.recipe.learns_links

    @cached_property
    def scorer(self) -> Scorer:
        """The recipe's scorer, for placement."""
        return self._code().scorer(self.weights, self.record.settings, lambda: self.model)

    @cached_property
    def model(self) -> "Model":
        """The recipe's model, which embeds texts."""
        name, settings, recipe = self.record.name, self.record.settings, self._code()
        weights = {key: as_tensor(array) for key, array in self.weights.items()}
        features = self.embeddings.arrays["features"].shape[1]
        try:
            return recipe.restore(weights, features, settings).eval()
        except (RuntimeError, KeyError) as error:
            raise KgError(
                f"The weights of {name} do not fit the recipe {settings.recipe}. Use the recipe "
                f"that it was trained by, or train again. {error}"
            ) from error

    def _code(self) -> Recipe:
        if self.recipe is None:
            raise KgError(
                f"The run {self.record.name} was trained by the recipe "
                f"{self.record.settings.recipe}, whose code is not here. Its vectors, distances, "
                "searches and related concepts work without it. To place or embed new names, pass "
                "that `Recipe` in Python: Space.open(run, recipe=...), or Run.open(run, "
                "recipe=...) to publish."
            )
        return self.recipe

    def with_recipe(self, recipe: Recipe | None) -> "Run":
        """Return the run with its user's recipe, which a folder does not hold."""
        name = self.record.settings.recipe
        if recipe is None or recipe is self.recipe:
            return self
        if name in RECIPES or recipe.name != name.removeprefix(CUSTOM):
            raise KgError(
                f"The run {self.record.name} was trained by the recipe {name}, and not by your "
                f"{recipe.name}. Give that one, or leave out `recipe=`."
            )
        settings = replace(self.record.settings, recipe=Custom(name, recipe))
        return replace(self, record=replace(self.record, settings=settings))

    def save(self, folder: Path | None = None, unpublished: str | None = None) -> Path:
        """Write it among KG_HOME's runs or snapshots. `unpublished` is for kg.runs.resuming."""
        folder = folder or run_folder(self.record.name)
        with exclusive(folder.with_name(".lock"), "saving a run"):
            if folder.exists():
                raise name_taken(folder.name)
            files.remove_partial_runs(folder.parent)
            self.write(folder, unpublished)
        return folder

    def write(self, folder: Path, unpublished: str | None = None) -> None:
        """Write it as a new folder, which appears whole or not at all."""
        with files.writing(folder), atomic(folder) as partial:
            partial.mkdir()
            save_file(self.weights, partial / files.MODEL)
            files.write_embeddings(partial, self.embeddings)
            if self.basis is not None:
                self.basis.write_parquet(partial / files.BASIS)
            files.write_fields(partial, json.loads(self.record.to_json()))
            if unpublished:
                (partial / files.UNPUBLISHED).write_text(unpublished, encoding="ascii")

    @classmethod
    def open(cls, run: str | Path, recipe: Recipe | None = None) -> "Run":
        """Open a run by its name in `kg runs`, or by its folder. A damaged one is refused."""
        folder = run if isinstance(run, Path) else run_folder(run)
        record = read_folder(run) if isinstance(run, Path) else read_record(run)
        files.verify(folder)
        with files.reading(folder):
            embeddings = files.read_embeddings(folder, record.settings.curvature)
            weights, path = read_arrays(folder / files.MODEL), folder / files.BASIS
            basis = files.read_table(path) if path.exists() else None
        return cls(record, weights, embeddings, basis).with_recipe(recipe)
