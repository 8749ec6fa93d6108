"""Checks cypher/related.cypher against an exact float64 search of the served vectors.

Usage: python benchmarks/related.py [QUERIES [SEED]], after `kg train`.
It exits with 1 if a target is missed.
"""

import statistics
import sys
import time

import hcoe  # noqa: F401  (silences geoopt's import warning)

# isort: split
import geoopt
import torch

from kg.export.vectors import read_vectors
from kg.store.connection import Graph, connect
from kg.store.state import read_state

K = 10
MEAN_RECALL, WORST_RECALL, RELATIVE_ERROR = 0.99, 0.5, 1e-4


class Exact:
    """Brute force over the served vectors."""

    def __init__(self, graph: Graph) -> None:
        table = read_vectors(graph)
        self.ids = table["id"].to_list()
        self.row = {identifier: row for row, identifier in enumerate(self.ids)}
        self.vectors = torch.tensor(table["embedding"].to_list(), dtype=torch.float64)
        curvature = read_state(graph).served_run()["curvature"]
        self.ball = geoopt.PoincareBall(torch.tensor(curvature, dtype=torch.float64))
        self.room = 1 - curvature * self.vectors.square().sum(1)

    def rows_of(self, system: str | None) -> torch.Tensor:
        prefix = f"{system}:" if system else ""
        return torch.tensor([row for row, key in enumerate(self.ids) if key.startswith(prefix)])

    def gaps(self, origins: torch.Tensor) -> torch.Tensor:
        """|u − v|² / room(v), which orders as the distance does, from each origin to all."""
        mode = "donot_use_mm_for_euclid_dist"
        return torch.cdist(self.vectors[origins], self.vectors, compute_mode=mode) ** 2 / self.room


def measure(graph: Graph, exact: Exact, origins, gaps, target: str | None) -> bool:
    pool = exact.rows_of(target)
    recalls, errors, seconds = [], [], []
    for origin, gap in zip(origins.tolist(), gaps, strict=True):
        start = time.perf_counter()
        found = graph.read("related", id=exact.ids[origin], k=K, system=target)
        seconds.append(time.perf_counter() - start)
        rows = torch.tensor([exact.row[row["id"]] for row in found])
        best = gap[pool[pool != origin]].sort().values[:K]
        # Twins with one vector are equally right answers.
        recalls.append(float((gap[rows] <= best[-1] * (1 + 1e-9)).sum()) / len(best))
        expected = exact.ball.dist(exact.vectors[origin], exact.vectors[rows])
        given = torch.tensor([row["distance"] for row in found], dtype=torch.float64)
        errors.append(float(((given - expected).abs() / expected.clamp(min=1e-3)).max()))
    mean, source = statistics.mean(recalls), exact.ids[origins[0]].partition(":")[0]
    print(
        f"| {source} | {target or 'all'} | {mean:.4f} | {min(recalls):.1f} | {max(errors):.0e} "
        f"| {1000 * statistics.median(seconds):.0f} |",
        flush=True,
    )
    return mean >= MEAN_RECALL and min(recalls) >= WORST_RECALL and max(errors) <= RELATIVE_ERROR


def main(queries: int = 300, seed: int = 0) -> bool:
    generator = torch.Generator().manual_seed(seed)
    results = []
    with connect() as graph:
        exact, systems = Exact(graph), read_state(graph).served_run()["systems"]
        print("| From | Into | Mean recall@10 | Worst | Largest relative error | Median ms |")
        for source in systems:
            rows = exact.rows_of(source)
            origins = rows[torch.randperm(len(rows), generator=generator)[:queries]]
            gaps = exact.gaps(origins)
            results += [measure(graph, exact, origins, gaps, into) for into in [*systems, None]]
    return all(results)


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
