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
from kg.runs.run import Run
from kg.store.connection import Graph
from kg.store.state import read_state

K = 10
HEADERS = ("Queries", "Mean recall", "Worst", "Largest error", "Median ms")


@dataclass(frozen=True)
class Trial:
    recalls: list[float]
    errors: list[float]
    seconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def cells(self) -> tuple[object, ...]:
        recall = f"{statistics.mean(self.recalls):.4f}", f"{min(self.recalls):.2f}"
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

    def trial(self, graph: Graph, source: str, target: str | None, count: int, k: int = K) -> Trial:
        origins, answers, seconds = self.draw(source, count), [], []
        for origin in origins:
            start = time.perf_counter()
            answers.append(graph.read("related", id=self.ids[origin], k=k, system=target))
            seconds.append(time.perf_counter() - start)
        found = self._distances(origins, [[self.row[row["id"]] for row in a] for a in answers])
        given = np.array([[row["distance"] for row in answer] for answer in answers])
        bar = np.sort(self._distances(origins, self._shortlists(origins, target, k + 20)))[
            :, k - 1, None
        ]
        recalls = (found <= bar * (1 + 1e-9)).mean(axis=1)  # twins are equally right
        errors = (abs(given - found) / found.clip(min=1e-3)).max(axis=1)
        return Trial(recalls.tolist(), errors.tolist(), seconds)

    def _shortlists(self, origins: np.ndarray, target: str | None, size: int) -> np.ndarray:
        """The rows of the least |u − v|² / room(v), which orders as the distance does."""
        among = np.flatnonzero(self.systems == target) if target else np.arange(len(self.ids))
        rows, gaps = [], []
        for part in np.array_split(among, 1 + len(among) // 10_000):
            products = self.vectors[origins] @ self.vectors[part].T
            all_gaps = self.squares[origins, None] + self.squares[part] - 2 * products
            all_gaps = np.where(origins[:, None] == part, np.inf, all_gaps / self.room[part])
            least = np.argpartition(all_gaps, size)[:, :size]
            rows.append(part[least])
            gaps.append(np.take_along_axis(all_gaps, least, axis=1))
        return np.take_along_axis(np.hstack(rows), np.argsort(np.hstack(gaps))[:, :size], axis=1)

    def _distances(self, origins: np.ndarray, rows) -> np.ndarray:
        ends = self.vectors[origins, None], self.vectors[np.array(rows)]
        return self.ball.dist(*map(torch.from_numpy, ends)).numpy()


def served(graph: Graph) -> tuple[dict, Exact]:
    """The served run's settings, and its vectors."""
    settings = read_state(graph).served_run()
    saved = Run.open(settings["name"]).embeddings
    vectors = saved.points(settings["serve"])
    return settings, Exact(saved.concepts["id"].to_list(), vectors, settings["curvature"])
