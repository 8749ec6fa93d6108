"""Fits the level projections with the paper's two-sided triplet loss."""

import copy
import logging
import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.common.checkpoint import (
    NO_CHECKPOINTS,
    Checkpoints,
    State,
    named,
    optimiser_state,
    part,
    restore_optimiser,
)
from hcoe.common.progress import progress
from hcoe.common.settings import Settings
from hcoe.data.hierarchy import CONCEPT, ancestor_pairs, training_edges
from hcoe.data.pairs import NONE
from hcoe.errors import HcoeError
from hcoe.geometry.poincare import poincare_ball
from hcoe.recipes.paper.model import LevelProjection
from hcoe.recipes.paper.sampling import TripletSampler

log = logging.getLogger(__name__)

_VALIDATION_BATCH = 4096


@dataclass(frozen=True)
class History:
    """Mean loss per edge after each epoch. `best_epoch` counts from 1."""

    training_edges: int
    validation_edges: int
    training_loss: list[float]
    validation_loss: list[float]
    best_epoch: int


def triplet_loss(ball: Any, points: Tensor, usable: Tensor, margin: float) -> Tensor:
    """Σ max(0, d(anchor, positive) − d(anchor, negative) + α), over both sides.

    `points` is edges × 4 × dimension, ordered as in TripletSampler.triplets. `usable` is
    edges × 2 and says which of the two negatives exist.
    """
    distance = ball.dist(points[:, [0, 0, 1]], points[:, [1, 2, 3]])
    loss: Tensor = ((distance[:, :1] - distance[:, 1:] + margin).relu() * usable).sum()
    return loss


def fit(
    data: HeteroData,
    features: Tensor,
    settings: Settings,
    device: torch.device | str = "cpu",
    checkpoints: Checkpoints = NO_CHECKPOINTS,
) -> tuple[LevelProjection, History]:
    """Train on the paths of `data`, with a row of `features` for each concept.

    Returns the model of the epoch with the lowest loss on held-out edges, on the CPU.
    """
    generator = torch.Generator().manual_seed(settings.seed)
    edges = training_edges(data)
    sampler = TripletSampler(edges, ancestor_pairs(data), settings.sibling_share)
    edges = _shuffled(edges, generator)
    held_out = max(1, round(settings.validation_share * edges.size(1)))
    validation = sampler.triplets(edges[:, :held_out], generator)
    edges = edges[:, held_out:]

    trainer = _Trainer(features, data[CONCEPT].level, settings, device)
    if settings.sides == "none":
        return trainer.model.cpu(), History(0, 0, [], [], 0)
    if state := checkpoints.resume("paper", generator):
        trainer.restore(state)
        log.info(f"Training: resuming after epoch {len(trainer.losses)}")
    with progress("Training", settings.epochs * edges.size(1)) as advance:
        advance(len(trainer.losses) * edges.size(1))
        for epoch in range(len(trainer.losses) + 1, settings.epochs + 1):
            if epoch - trainer.best_epoch() > settings.patience:
                log.info(f"Stopping early: epoch {trainer.best_epoch()} was the best")
                break
            total = 0.0
            triplets = sampler.triplets(_shuffled(edges, generator), generator)
            for batch in triplets.split(settings.batch_size):
                total += trainer.step(batch)
                advance(len(batch))
            trainer.end_epoch(total / len(triplets), trainer.mean_loss(validation))
            checkpoints.save("paper", trainer.state(), generator)
    trainer.best.fill_untrained(set(data[CONCEPT].level[edges.unique()].tolist()))
    training_loss, validation_loss = map(list, zip(*trainer.losses, strict=True))
    history = History(edges.size(1), held_out, training_loss, validation_loss, trainer.best_epoch())
    return trainer.best.cpu(), history


def _shuffled(edges: Tensor, generator: torch.Generator) -> Tensor:
    return edges[:, torch.randperm(edges.size(1), generator=generator)]


class _Trainer:
    """The model and its optimiser, with their inputs on one device.

    `losses` has each epoch's on training and on held-out edges, and `best` the best one's model.
    """

    def __init__(
        self, features: Tensor, level: Tensor, settings: Settings, device: torch.device | str
    ) -> None:
        self.model = LevelProjection(features.size(1), settings.dimension, settings.curvature)
        self.model.to(device)
        self.features, self.level = features.to(device), level.to(device)
        self.margin = settings.margin
        sides = [settings.sides in ("both", side) for side in ("parent", "child")]
        self.sides = torch.tensor(sides, device=device)
        self.ball = poincare_ball(settings.curvature, torch.float32).to(device)
        self.optimizer = torch.optim.Adam(
            self.model.parameters(),
            lr=settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self.best = copy.deepcopy(self.model)
        self.losses: list[list[float]] = []

    def end_epoch(self, loss: float, held_out: float) -> None:
        self.losses.append([loss, held_out])
        epoch = len(self.losses)
        log.info(f"Epoch {epoch}: loss {loss:.3f}, on held-out edges {held_out:.3f}")
        if not math.isfinite(held_out):
            raise HcoeError(f"Training diverged in epoch {epoch}. Try another encoder.")
        if self.best_epoch() == epoch:
            self.best.load_state_dict(self.model.state_dict())

    def best_epoch(self) -> int:
        """Counted from 1, and 0 before the first."""
        held_out = [loss for _, loss in self.losses]
        return held_out.index(min(held_out)) + 1 if held_out else 0

    def state(self) -> State:
        losses = {"losses": torch.tensor(self.losses, dtype=torch.float64)}
        best = named("best", self.best.state_dict())
        return named("adam", optimiser_state(self.optimizer)) | best | losses

    def restore(self, state: State) -> None:
        restore_optimiser(self.optimizer, part(state, "adam"))
        self.best.load_state_dict(part(state, "best"))
        self.losses = state["losses"].tolist()

    def step(self, batch: Tensor) -> float:
        self.optimizer.zero_grad()
        loss = self._loss(batch)
        torch.autograd.backward(loss)
        self.optimizer.step()
        return loss.item()

    @torch.no_grad()
    def mean_loss(self, triplets: Tensor) -> float:
        batches = triplets.split(_VALIDATION_BATCH)
        return sum(self._loss(batch).item() for batch in batches) / len(triplets)

    def _loss(self, batch: Tensor) -> Tensor:
        batch = batch.to(self.features.device)
        nodes = batch.flatten()
        points = self.ball.expmap0(self.model(self.features[nodes], self.level[nodes]))
        usable = (batch[:, 2:] != NONE) & self.sides
        return triplet_loss(self.ball, points.view(len(batch), 4, -1), usable, self.margin)
