"""Fits the level projections with the paper's two-sided triplet loss."""

import copy
import logging
import math
from dataclasses import asdict, dataclass
from functools import partial

import torch
from torch import Tensor

from hcoe.common.checkpoint import State, named, optimiser_state, part, restore_optimiser
from hcoe.common.progress import progress
from hcoe.data.hierarchy import CONCEPT, ancestor_pairs
from hcoe.data.pairs import NONE
from hcoe.errors import HcoeError
from hcoe.geometry.manifolds import Geometry
from hcoe.recipes.losses import Loss, summed, triplet
from hcoe.recipes.model import DIVERGED, Fit, Training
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


def two_sided_loss(loss: Loss, geometry: Geometry, points: Tensor, usable: Tensor) -> Tensor:
    """Sum `loss` over the parent-side and child-side triplets of some edges.

    `points` is edges × 4 × dimension, ordered as in TripletSampler.triplets. `usable` is
    edges × 2 and says which of the two negatives exist.
    """
    distance = geometry.paired_distances(points[:, [0, 0, 1]], points[:, [1, 2, 3]])
    positive, negative = distance[:, :1].expand(-1, 2), distance[:, 1:]
    return summed(loss, positive[usable], negative[usable].unsqueeze(1))


def fit(training: Training) -> Fit:
    """Train on the steps of the paths, and keep the epoch that does best on held-out edges."""
    model, history = _train(training)
    concepts = training.data[CONCEPT]
    node = model.cpu().embed(concepts.name, training.features, concepts.level)
    return Fit(model, node, {"loss": min(history.validation_loss, default=None), **asdict(history)})


def _train(training: Training) -> tuple[LevelProjection, History]:
    data, settings, checkpoints = training.data, training.settings, training.checkpoints
    generator = torch.Generator().manual_seed(settings.seed)
    edges = training.edges
    sampler = TripletSampler(edges, ancestor_pairs(data), settings.sibling_share)
    edges = _shuffled(edges, generator)
    held_out = min(max(1, round(settings.validation_share * edges.size(1))), edges.size(1) - 1)
    validation = sampler.triplets(edges[:, :held_out], generator)
    edges = edges[:, held_out:]

    trainer = _Trainer(training)
    if settings.sides == "none":
        return trainer.model, History(0, 0, [], [], 0)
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
    return trainer.best, history


def _shuffled(edges: Tensor, generator: torch.Generator) -> Tensor:
    return edges[:, torch.randperm(edges.size(1), generator=generator)]


class _Trainer:
    """The model and its optimiser, with their inputs on one device.

    `losses` has each epoch's on training and on held-out edges, and `best` the best one's model.
    """

    def __init__(self, training: Training) -> None:
        settings, device = training.settings, training.device
        self.model = LevelProjection(training.features.size(1), settings).to(device)
        self.features = training.features.to(device)
        self.level = training.data[CONCEPT].level.to(device)
        self.loss = training.loss or partial(triplet, margin=settings.margin)
        sides = [settings.sides in ("both", side) for side in ("parent", "child")]
        self.sides = torch.tensor(sides, device=device)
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
            raise HcoeError(f"Training diverged in epoch {epoch}. {DIVERGED}")
        if self.best_epoch() == epoch:
            self.best.load_state_dict(self.model.state_dict())

    def best_epoch(self) -> int:
        """Return its number, counted from 1, or 0 before the first."""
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
        geometry, nodes = self.model.geometry, batch.flatten()
        points = geometry.exp(self.model(self.features[nodes], self.level[nodes]))
        usable = (batch[:, 2:] != NONE) & self.sides
        return two_sided_loss(self.loss, geometry, points.view(len(batch), 4, -1), usable)
