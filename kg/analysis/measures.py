"""Measures how near two concepts are in meaning, for millions of pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from hcoe.common.arrays import Flags, Floats, Integers, unit_rows
from hcoe.geometry.poincare import distances
from kg.analysis.setting import Ball
from kg.cooccurrence.counts import Pairs


@dataclass(frozen=True)
class Bins:
    """`count` bins of equal width. Each has its lower edge, and the last its upper one too."""

    low: float
    high: float
    count: int

    def of(self, values: Floats) -> Integers:
        scaled = ((values - self.low) * (self.count / (self.high - self.low))).round(6)
        return scaled.astype(np.int64).clip(0, self.count - 1)

    def edges(self) -> Floats:
        return np.linspace(self.low, self.high, self.count + 1).round(9)


@dataclass(frozen=True)
class Measure:
    """A measure between the `known` concepts. `rows` gives some concepts' values against all."""

    name: str
    bins: Bins
    known: Flags
    rows: Callable[[slice], Floats]

    def of(self, block: Pairs) -> Floats:
        """Measure each pair, with NaN where a concept has no vector."""
        start, stop = int(block.first[0]), int(block.first[-1]) + 1
        values = self.rows(slice(start, stop))[block.first - start, block.second]
        return np.where(self.known[block.first] & self.known[block.second], values, np.nan)


def cosine(vectors: Floats) -> Measure:
    units = unit_rows(vectors)
    known = np.asarray(units.any(axis=1))
    return Measure("cosine", Bins(-1, 1, 200), known, lambda some: units[some] @ units.T)


def hyperbolic_distance(ball: Ball) -> Measure:
    points = torch.from_numpy(np.nan_to_num(ball.points))
    radius = float(distances(points, torch.zeros_like(points[:1]), ball.curvature).max())
    return Measure(
        "distance",
        Bins(0, 2 * np.ceil(radius + 1e-6), 200),
        ~np.isnan(ball.points[:, 0]),
        lambda some: distances(points[some], points, ball.curvature).numpy(),
    )
