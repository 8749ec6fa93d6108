"""The one trainer: a graph, its encoded names and settings in, a model and its vectors out."""

from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.common.checkpoint import NO_CHECKPOINTS, Checkpoints
from hcoe.common.settings import Settings
from hcoe.data.hierarchy import CONCEPT, training_edges
from hcoe.data.names import Names
from hcoe.data.pairs import PairSet
from hcoe.errors import HcoeError
from hcoe.geometry.poincare import distances
from hcoe.recipes.default import training as default
from hcoe.recipes.default.model import TextModel, lineage_of
from hcoe.recipes.default.placement import Calibration, find
from hcoe.recipes.paper import training as paper
from hcoe.recipes.paper.model import LevelProjection

MIN_EDGES = 2

Model = TextModel | LevelProjection


@dataclass(frozen=True)
class Fit:
    """`node` has a float64 point for each concept. `account` says how training went."""

    model: Model
    node: Tensor
    account: dict[str, Any]
    calibrations: list[Calibration] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.node.isfinite().all():
            raise HcoeError("Training diverged: its vectors are not finite. Try another encoder.")


def checked_device(name: str) -> torch.device:
    """The device called `name`, if this machine has it."""
    try:
        device = torch.device(name)
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise HcoeError(f"Cannot use the device {name!r}: {cause}. Try --device cpu.") from error
    return device


def check_trainable(data: HeteroData) -> None:
    """Refuse a graph with too little hierarchy, before time goes into encoding its names."""
    if (found := training_edges(data).size(1)) < MIN_EDGES:
        raise HcoeError(
            f"Training needs at least {MIN_EDGES} hierarchy edges between named concepts, PheCodes "
            f"aside, and found {found}. Load a hierarchy, or widen --system and --under."
        )


def fit(
    data: HeteroData,
    names: Names,
    settings: Settings,
    device: torch.device | str = "cpu",
    withheld: Tensor | None = None,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
) -> Fit:
    """Train by `settings.recipe`. The result is on the CPU.

    `withheld` holds (descendant, ancestor) columns, two or more steps apart, that must not be
    trained on. The paper recipe trains on no such pair in any case.
    """
    check_trainable(data)
    size = data[CONCEPT].num_nodes
    # TorchScript rewrites geoopt's functions after their first calls, which changes their rounding.
    # A resumed training would then differ from an undisturbed one.
    with torch.random.fork_rng(devices=[]), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
        torch.manual_seed(settings.seed)
        if settings.recipe == "paper":
            features = names.features[:size]
            projection, history = paper.fit(data, features, settings, device, checkpoints)
            node = projection.node_vectors(features, data[CONCEPT].level)
            loss = min(history.validation_loss, default=None)
            return Fit(projection, node, {"loss": loss, **asdict(history)})
        hidden = PairSet(torch.zeros(2, 0).long() if withheld is None else withheld, size)
        model, node, calibrations, account = default.fit(
            data, names, settings, device, hidden, checkpoints
        )
        return Fit(model, node, account, calibrations)


def restore(weights: dict[str, Tensor], settings: Settings) -> Model:
    if settings.recipe == "default":
        return TextModel.from_weights(weights, settings.dimension)
    model = LevelProjection(
        weights["maps.0.weight"].size(1), settings.dimension, settings.curvature
    )
    model.load_state_dict(weights)
    return model


def extend(model: Model, data: HeteroData, node: Tensor, rows: Tensor, features: Tensor) -> Tensor:
    """Node vectors for the concepts `rows`, which were not trained on. `node` has the others'."""
    if isinstance(model, TextModel):
        return default.extend(model, data, node, rows, features)
    return model.node_vectors(features, data[CONCEPT].level[rows])


@dataclass(frozen=True)
class Parents:
    """Candidate parents of one system and level (None in a DAG), and whether each has children."""

    system: str
    level: int | None
    node: Tensor
    have_children: Tensor

    def scores(self, model: Model, calibrations: list[Calibration], texts: Tensor) -> Tensor:
        """Texts × candidates, from the texts' points. The default recipe's scores are logits."""
        if isinstance(model, LevelProjection):
            return -distances(texts, self.node, model.curvature)
        calibration = find(calibrations, self.system, self.level)
        return calibration.logits(lineage_of(texts), lineage_of(self.node), self.have_children)
