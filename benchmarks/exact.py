"""cypher/related.cypher against a float64 search of all vectors."""

import statistics
import time
from dataclasses import dataclass

import hcoe  # noqa: F401  (silences geoopt's import warning)

# isort: split
import geoopt
import numpy as np
import torch

from hcoe.geometry.clusters import inverse_conformal_factor
from kg.store.connection import Graph

K = 10
HEADERS = ("Queries", "Mean recall@10", "Worst", "Largest error", "Median ms")


@dataclass(frozen=True)
class Trial:
    recalls: list[float]
    errors: list[float]
    seconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def cells(self) -> tuple[object, ...]:
        recall = f"{statistics.mean(self.recalls):.4f}", f"{min(self.recalls):.1f}"
        return len(self.recalls), *recall, f"{max(self.errors):.0e}", f"{1000 * self.median:.1f}"


class Exact:
    """`vectors` are the served ones."""

    def __init__(self, ids: list[str], vectors: np.ndarray, curvature: float) -> None:
        self.ids, self.vectors = ids, vectors
        self.row = {identifier: row for row, identifier in enumerate(ids)}
        self.systems = np.array([identifier.partition(":")[0] for identifier in ids])
        self.ball = geoopt.PoincareBall(torch.tensor(curvature, dtype=torch.float64))
        self.room, self.squares = (
            inverse_conformal_factor(vectors, curvature),
            np.einsum("ij,ij->i", vectors, vectors),
        )

    def draw(self, system: str, count: int) -> np.ndarray:
        return np.random.default_rng(0).permutation(np.flatnonzero(self.systems == system))[:count]

    def trial(self, graph: Graph, source: str, target: str | None, count: int) -> Trial:
        origins, answers, seconds = self.draw(source, count), [], []
        for origin in origins:
            start = time.perf_counter()
            answers.append(graph.read("related", id=self.ids[origin], k=K, system=target))
            seconds.append(time.perf_counter() - start)
        outside = self.systems != target if target else np.zeros(len(self.ids), bool)
        rough = (
            row for part in np.array_split(origins, 1 + count // 30) for row in self._gaps(part)
        )
        recalls, errors = [], []
        for origin, gaps, answer in zip(origins, rough, answers, strict=True):
            gaps[outside] = gaps[origin] = np.inf
            bar = np.sort(self._distances(origin, np.argpartition(gaps, 5 * K)[: 5 * K]))[K - 1]
            found = self._distances(origin, [self.row[row["id"]] for row in answer])
            recalls.append(float((found <= bar * (1 + 1e-9)).sum()) / K)  # twins are equally right
            given = np.array([row["distance"] for row in answer])
            errors.append(float((abs(given - found) / found.clip(min=1e-3)).max()))
        return Trial(recalls, errors, seconds)

    def _gaps(self, origins: np.ndarray) -> np.ndarray:
        """|u − v|² / room(v), which orders as the distance does."""
        products = self.vectors[origins] @ self.vectors.T
        return (self.squares[origins, None] + self.squares - 2 * products) / self.room

    def _distances(self, origin: int, rows) -> np.ndarray:
        return self.ball.dist(
            *map(torch.tensor, (self.vectors[origin], self.vectors[rows]))
        ).numpy()
