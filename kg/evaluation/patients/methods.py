"""The methods that are compared, each with its vectors for the cohort's codes."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import polars as pl
import torch
from torch import Tensor

from hcoe.common.settings import MASKED
from hcoe.data.hierarchy import CONCEPT, named_paths, training_edges
from hcoe.data.names import Names
from hcoe.encoders.encoder import Encoder
from hcoe.evaluation import baselines
from hcoe.evaluation.spaces import VectorTable
from hcoe.geometry.paths import path_sums
from hcoe.geometry.poincare import tangents
from hcoe.patients import methods
from hcoe.patients.gram import Gram
from hcoe.patients.methods import Method, Pooled
from hcoe.patients.plan import Plan
from hcoe.patients.ppmi import PpmiSvd
from hcoe.recipes import RECIPES
from hcoe.recipes.training import MIN_EDGES, fit
from hcoe.settings import recipe_settings
from kg.common.run_record import RunRecord
from kg.evaluation.patients.vocabulary import Vocabulary
from kg.runs.encoders import encoder_for
from kg.runs.from_graph import encode_names
from kg.runs.space import Space

log = logging.getLogger(__name__)


def encoders_for(plan: Plan, device: torch.device) -> dict[str, Encoder]:
    """Load each method's encoder. A recipe has its own pooling, and `frozen` the default's."""
    recipes = {name: name for name in RECIPES} | {"frozen": "default"}
    own = {name: plan.settings(recipe) for name, recipe in recipes.items() if name in plan.methods}
    others = [recipe_settings(encoder=encoder) for encoder in plan.other_encoders]
    wanted = own | {f"frozen {settings.encoder}": settings for settings in others}
    loaded = cache(partial(encoder_for, device=device))
    return {  # a frozen encoder is a baseline, and so runs exactly
        name: loaded(s.encoder, s.pooling, s.precision if name in RECIPES else "float32")
        for name, s in wanted.items()
    }


def saw_a_corpus(record: RunRecord) -> bool:
    return "cooccurrence" in record.metrics.get("learned_from", ())


def _flat(points: Tensor, curvature: float) -> Tensor:
    """Take a ball's points to the tangent space, where they can be averaged."""
    return tangents(points, curvature) if curvature else points


@dataclass(frozen=True)
class Methods:
    """The methods, built one at a time. `skipped` gains each that cannot take part, and why."""

    vocabulary: Vocabulary
    plan: Plan
    encoders: dict[str, Encoder]
    runs: Sequence[RunRecord]
    tables: Sequence[VectorTable]
    device: torch.device
    skipped: dict[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Method]:
        yield from map(self._saved, self.runs)
        yield from map(self._trained, self._trainable(RECIPES))
        for name, encoder in self.encoders.items():
            if name not in RECIPES:
                remark = f"{encoder.name} on each name, with {encoder.pooling} pooling"
                yield self._pooled(name, remark, self._names(encoder).features)
        if self._trainable(["rotate"]):
            epochs = self.plan.epochs or baselines.EPOCHS
            model = baselines.train_baseline("rotate", self.vocabulary.data, self.plan.seed, epochs)
            yield self._pooled("rotate", f"RotatE by {model.remark}", model.vectors)
            del model
        for table in self.tables:
            remark = "From elsewhere: it must not have been trained on these patients"
            yield self._pooled(table.name, remark, _flat(table.vectors, table.curvature), table.ids)
        yield from self._without_vectors()

    def _without_vectors(self) -> Iterator[Method]:
        codes, wanted, seed = self.vocabulary.codes, self.plan.methods, self.plan.seed
        if "gram" in wanted:
            yield Gram(codes["ancestry"].to_list(), seed)
        if "ppmi_svd" in wanted:
            yield PpmiSvd(len(codes), seed)
        if "multi_hot" in wanted:
            yield methods.multi_hot(codes["id"].to_list())
        if "multi_hot_ccs" in wanted and codes["group"].str.starts_with("CCS").any():
            remark = "A column for each CCS category, and for each ATC class of level 4"
            yield methods.Grouped("multi_hot_ccs", remark, codes["group"].to_list())
        elif "multi_hot_ccs" in wanted:
            self.skipped["multi_hot_ccs"] = "the graph gives none of the codes a CCS category"
        if "random" in wanted:
            yield methods.random_vectors(len(codes), seed)
        yield methods.no_codes(len(codes))

    def _trainable(self, names: Iterable[str]) -> list[str]:
        wanted = [name for name in names if name in self.plan.methods]
        if training_edges(self.vocabulary.data).size(1) >= MIN_EDGES:
            return wanted
        self.skipped.update(dict.fromkeys(wanted, "the graph has no hierarchy for these codes"))
        return []

    def _names(self, encoder: Encoder) -> Names:
        return Names.of(self.vocabulary.data, partial(encode_names, encoder))

    def _trained(self, name: str) -> Method:
        data, settings = self.vocabulary.data, self.plan.settings(name)
        log.info(f"Training the {name} recipe on {data[CONCEPT].num_nodes:,} concepts")
        points = fit(data, self._names(self.encoders[name]), settings, self.device).node
        if settings.serve == "path":
            sums = path_sums(points.numpy(), named_paths(data).numpy(), settings.curvature)
            points = torch.from_numpy(sums)
        remark = f"HCOE's {settings.serve} vectors by the {name} recipe, on {settings.encoder}"
        return self._pooled(name, remark, _flat(points, settings.curvature))

    def _saved(self, record: RunRecord) -> Method:
        """Pool a saved run. A code that it knows no ancestor of is embedded from its name."""
        space, codes = Space.open(record.name), self.vocabulary.codes
        rows = self.vocabulary.rows_in(space.index)
        points = torch.from_numpy(space.points(rows))
        texts = codes.with_row_index().filter(
            rows == MASKED, pl.col("name").str.contains(r"[^\W_]")
        )
        if len(texts):
            points[texts["index"].to_list()] = space.embed(texts["name"])
        covered = (rows != MASKED) | np.isin(np.arange(len(rows)), texts["index"])
        remark = f"A saved run of the {record.settings.recipe} recipe"
        remark += f", with {len(texts):,} codes embedded from their names" * bool(len(texts))
        if saw_a_corpus(record):
            remark += ". It learned from a corpus, which must not hold these patients"
        vectors = _flat(points, space.curvature).float()
        return Pooled(f"run {record.name}", remark, vectors, covered, "model")

    def _pooled(
        self, name: str, remark: str, vectors: Tensor, ids: list[str] | None = None
    ) -> Method:
        """Pool the `vectors` of `ids`, or else those of the named concepts that are trained on."""
        concepts = self.vocabulary.data[CONCEPT]
        if ids is None:
            index = {key: row for row, key in enumerate(concepts.id) if concepts.name[row]}
        else:
            index = {key: row for row, key in enumerate(ids)}
        rows = self.vocabulary.rows_in(index)
        own = torch.cat([vectors.float(), torch.zeros(1, vectors.size(1))])[rows]
        return Pooled(name, remark, own, rows != MASKED, "model" if name in RECIPES else "baseline")
