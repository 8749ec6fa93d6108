"""What each concept occurs with, as a few factors that also reach the codes that no record has.

They come from the SVD of the co-occurrence edges. They roll up to ancestors, are handed down to
rare and unseen codes, and cross maps: records in ICD-9 inform ICD-10, and that informs SNOMED CT.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.common.arrays import Flags, Floats, Integers, unit_rows
from hcoe.common.sets import Matrix, shares, stochastic
from hcoe.data.hierarchy import CONCEPT, categories, numbered

_SHRINKAGE = 2.0  # a pair's NPMI is multiplied by count / (count + this)
_POWER = 0.65  # of the singular values
_OWN = 0.3  # the weight of a code's own factors, beside those of its category
_TRUST = 20.0  # the count at which that weight is halved
_INHERITED = 2.0  # the notes that a concept's parents count for
_MAP_STEPS = 2
_UNSEEN = 0.05  # the notes that a code which no record has passes along its maps


@dataclass(frozen=True)
class Context:
    """Each concept's `factors`, of length 1 or 0, and about how many `notes` stand behind them."""

    factors: Tensor
    notes: Tensor


def context_of(data: HeteroData, size: int, seed: int) -> Context | None:
    """Compute `size` factors for each concept, or None if no two concepts occur together."""
    graph = _Graph(data)
    weights, notes, rolled_up = _cooccurrences(data, graph)
    (seen,) = notes.nonzero()
    if not len(seen):
        return None
    # A code's own edges are only its strongest, so its category's tell more.
    minor = rolled_up[graph.category] & ~rolled_up
    profiles = weights[seen] @ graph.partners(seen)
    profiles = profiles[:, np.unique(profiles.indices)]
    axes = _axes(profiles[~minor[seen]], size, seed)
    own = np.zeros((graph.size, size), np.float32)
    own[seen, : axes.shape[1]] = unit_rows(profiles @ axes)
    trust = (_OWN * notes / (notes + _TRUST))[minor, None]
    own[minor] = unit_rows(own[graph.category[minor]] + trust * own[minor])

    sums, reached = own * notes[:, None], np.zeros(graph.size, np.bool_)
    factors, below = graph.spread(sums, notes)
    for _ in range(_MAP_STEPS if graph.maps.nnz else 0):
        passed = (below + _UNSEEN) * factors.any(axis=1)
        arrived = (graph.maps @ passed) * ~reached
        sums += (graph.maps @ (factors * passed[:, None])) * ~reached[:, None]
        notes = notes + arrived
        factors, below = graph.spread(sums, notes)
        reached = np.isin(graph.system, graph.system[notes > 0])
    return Context(torch.from_numpy(factors), torch.from_numpy(below))


def _cooccurrences(data: HeteroData, graph: "_Graph") -> tuple[Matrix, Floats, Flags]:
    """Return the pairs' weights, each concept's largest count, and the categories with pairs."""
    codes, broad = (
        data[CONCEPT, kind, CONCEPT] for kind in ("CO_OCCURS_WITH", "CATEGORY_CO_OCCURS_WITH")
    )
    overall = torch.tensor([stratum == "all" for stratum in codes.stratum], dtype=torch.bool)
    npmi = torch.cat([codes.npmi * overall, broad.npmi]).numpy()
    pairs = torch.cat([codes.edge_index, broad.edge_index], dim=1).numpy()[:, npmi > 0]
    count = torch.cat([codes["count"], broad["count"]]).numpy()[npmi > 0].clip(min=1)
    weights = graph.matrix(pairs[0], pairs[1], npmi[npmi > 0] * count / (count + _SHRINKAGE))
    notes, rolled_up = np.zeros(graph.size, np.float32), np.zeros(graph.size, np.bool_)
    np.maximum.at(notes, pairs.ravel(), np.tile(count, 2))
    rolled_up[broad.edge_index.numpy()] = True
    weights = weights + weights.T
    # Each is its own strongest partner, or two that occur only with each other would share nothing.
    itself = sparse.diags_array(weights.max(axis=1).toarray())
    return Matrix(weights + itself), notes, rolled_up


def _axes(profiles: Matrix, size: int, seed: int) -> Floats:
    """Return the matrix that takes a row of `profiles` to its factors."""
    from sklearn.utils.extmath import randomized_svd  # it is slow to import

    _, values, axes = randomized_svd(profiles, min(size, *profiles.shape), random_state=seed)
    kept = values > 1e-4 * values[0]
    return np.asarray(axes[kept].T * values[kept] ** (_POWER - 1))


class _Graph:
    """`maps` is targets × sources. A source's weight is shared among its targets in each system."""

    def __init__(self, data: HeteroData) -> None:
        concepts = data[CONCEPT]
        self.size, self.system = concepts.num_nodes, numbered(concepts.system).numpy()
        self.category = categories(data).numpy()
        maps, is_a, grouped = (
            data[CONCEPT, kind, CONCEPT].edge_index.numpy()
            for kind in ("MAPS_TO", "IS_A", "GROUPED_IN")
        )
        both_ways = np.hstack([maps, maps[::-1]])
        distinct = np.stack(
            np.divmod(np.unique(both_ways[0] * self.size + both_ways[1]), self.size)
        )
        # A category, which has the counts of its rare codes too, maps to where its codes do.
        self.maps = self._passing(*distinct) + self._passing(*self.category[both_ways])

        self._layers = _layers(np.hstack([is_a, grouped]), self.size)
        # A group gets each code's notes once, and hands down only to those with no other parent.
        child, parent = np.hstack([is_a, grouped[:, ~np.isin(grouped[0], is_a[1])]])
        self._children = self.matrix(parent, child, np.ones(len(child)))
        child, parent = np.hstack([is_a, grouped[:, ~np.isin(grouped[0], is_a[0])]])
        self._parents = self.matrix(child, parent, shares(child))

    def matrix(self, rows: Integers, columns: Integers, values: Floats) -> Matrix:
        return Matrix((values.astype(np.float32), (rows, columns)), shape=(self.size, self.size))

    def _passing(self, source: Integers, target: Integers) -> Matrix:
        return self.matrix(target, source, shares(source * self.size + self.system[target]))

    def partners(self, seen: Integers) -> Matrix:
        """Take each partner to its category, and to those in the records that it maps to.

        So visits in ICD-9 and visits in ICD-10 get the same factors.
        """
        to_category = self.matrix(np.arange(self.size), self.category, np.ones(self.size))
        recorded = np.unique(self.category[seen])
        across = to_category.T @ self.maps.T @ to_category
        across = across @ self.matrix(recorded, recorded, np.ones(len(recorded)))
        return Matrix(to_category + to_category @ stochastic(across))

    def spread(self, sums: Floats, notes: Floats) -> tuple[Floats, Floats]:
        """Add up what lies below each concept, and then blend each with its parents."""
        sums, notes = sums.copy(), notes.copy()
        for rows in reversed(self._layers):
            sums[rows] += self._children[rows] @ sums
            notes[rows] += self._children[rows] @ notes
        factors = unit_rows(sums) * notes[:, None]
        for rows in self._layers:
            factors[rows] = unit_rows(factors[rows] + _INHERITED * (self._parents[rows] @ factors))
        return factors, notes


def _layers(upward: Integers, size: int) -> list[Integers]:
    """List the concepts by the length of their longest way up, the roots first."""
    depth, (child, parent) = np.zeros(size, np.intp), upward
    while (depth[child] <= depth[parent]).any():
        np.maximum.at(depth, child, depth[parent] + 1)
    return [np.flatnonzero(depth == n) for n in range(depth.max() + 1)]
