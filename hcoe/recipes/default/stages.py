"""Takes a stage's steps, and keeps a checkpoint after each epoch, or each few of a large model."""

import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Generator

from hcoe.common.checkpoint import Checkpoints
from hcoe.common.progress import progress
from hcoe.errors import HcoeError
from hcoe.recipes.default.optimiser import Optimiser
from hcoe.recipes.model import DIVERGED

log = logging.getLogger(__name__)

_NUMBERS_PER_EPOCH = 5_000_000
"""As many as can be saved in a small share of an epoch's time."""


@dataclass(frozen=True)
class Stages:
    """Runs a training's stages. On resuming, the work between two stages is done again."""

    checkpoints: Checkpoints
    generator: Generator
    epochs: int

    def run(
        self, label: str, steps: Callable[[int], Iterable[float]], count: int, optimiser: Optimiser
    ) -> float:
        """Take `count` steps, and return the mean loss of the last tenth.

        `steps(n)` takes those from the nth on, and yields their losses.
        """
        stage, losses = label.lower().replace(" ", "-"), []
        per_epoch = max(1, optimiser.steps // self.epochs)
        per_checkpoint = per_epoch * (1 + optimiser.size // _NUMBERS_PER_EPOCH)
        if state := self.checkpoints.resume(stage, self.generator):
            optimiser.restore(state)
            losses = state["losses"].tolist()
            log.info(f"{label}: resuming after epoch {optimiser.done // per_epoch}")
        with progress(label, count) as advance:
            advance(len(losses))
            for loss in steps(len(losses)):
                if not math.isfinite(loss):
                    raise HcoeError(f"Training diverged. {DIVERGED}")
                losses.append(loss)
                is_due = optimiser.done % per_checkpoint == 0 or len(losses) == count
                if is_due and self.checkpoints.folder:
                    so_far = {"losses": torch.tensor(losses, dtype=torch.float64)}
                    self.checkpoints.save(stage, optimiser.state() | so_far, self.generator)
                advance(1)
        return fmean(losses[-math.ceil(count / 10) :])
