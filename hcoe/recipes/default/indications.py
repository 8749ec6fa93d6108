"""The diagnoses that each drug should lie near: its own, and those of its class."""

from itertools import pairwise

import numpy as np
from scipy import sparse
from torch_geometric.data import HeteroData

from hcoe.common.arrays import Floats, Integers
from hcoe.common.opposites import Poles, are_opposed, is_harm, poles_of, sides_named, sides_taken
from hcoe.common.sets import Matrix, marks, only, shares, sizes, stochastic
from hcoe.common.settings import LEVELS, MASKED
from hcoe.data.hierarchy import CONCEPT, categories, named_paths, numbered

_FADING = 0.4  # for each class further up
_BORROWED = 0.5  # the weight of its class's links, against 1 for a drug's own
_UNSUPPORTED = 0.01  # a route's claim to a link that none of its classmates has
_NEGLIGIBLE = 0.01  # of a drug's likeliest diagnosis
_SHARPNESS = 1.5  # the power to which the targets are raised
_ALONE = 0.15  # the weight of a link, to which the share of the classmates that have it is added
_NAMED = 2.0  # the weight of what a class's name says, against 1 for classmates


def concept_poles(data: HeteroData) -> dict[int, Poles]:
    """Return the poles of the concepts that have any, by row. A code has its category's too."""
    concepts = data[CONCEPT]
    category = categories(data).tolist()
    own = {row: name for row, name in enumerate(concepts.name) if poles_of([name])}
    rows = (row for row, above in enumerate(category) if row in own or above in own)
    found = {row: poles_of([concepts.name[row], own.get(category[row])]) for row in rows}
    return {row: poles for row, poles in found.items() if poles}


class Indications:
    """Turns the links into one system of diagnoses into targets for every drug and class."""

    def __init__(self, data: HeteroData, poles: dict[int, Poles]) -> None:
        self._data, self._concepts, self._poles = data, data[CONCEPT], poles
        self._size, self._paths = self._concepts.num_nodes, named_paths(data).numpy()
        self._system = numbered(self._concepts.system).numpy()
        self._substance = numbered(self._concepts.family).numpy()
        self._harmless = np.array([not is_harm(name) for name in self._concepts.name])
        self._is_a = data[CONCEPT, "IS_A", CONCEPT].edge_index.numpy()
        self._category = categories(data).numpy()
        self._named = self._named_sides()

    def targets(self, links: Matrix) -> tuple[Matrix, Matrix]:
        """Return drugs × diagnoses and diagnoses × drugs, with rows that sum to 1."""
        if not (links := self._one_sided(links)).nnz:
            return links, links
        links = self._by_route(links)
        classmates = self._from_classmates(links)
        borrowed = stochastic(stochastic(classmates) + _NAMED * self._from_class_names(links))
        # A link that no classmate has is often a side effect.
        own = Matrix(_ALONE * links + links.multiply(classmates))
        share = np.where(sizes(links) > 0, _BORROWED, 1.0)
        both = sparse.diags_array(self._claims(links)) @ stochastic(own)
        both = Matrix(both + sparse.diags_array(share) @ borrowed)
        best = np.repeat(both.max(axis=1).toarray(), sizes(both))
        both.data[both.data < _NEGLIGIBLE * best] = 0
        both.eliminate_zeros()
        drugs = Matrix((sparse.diags_array(shares(self._substance)) @ own).T)
        both = self._one_sided(both)
        both.data **= _SHARPNESS
        return stochastic(both), self._inherited(drugs)

    def _inherited(self, drugs: Matrix) -> Matrix:
        """Give a diagnosis that has no drug those of its parent, unless they could harm it."""
        system = self._system[sizes(drugs) > 0]
        child, parent = self._is_a[:, np.isin(self._system[self._is_a[0]], system)]
        pairs = zip(child.tolist(), parent.tolist(), strict=True)
        alike = [self._poles.get(one) == self._poles.get(above) for one, above in pairs]
        safe = np.array(alike, np.bool_) & self._harmless[child]
        child, parent = child[safe], parent[safe]
        while (heir := (sizes(drugs)[child] == 0) & (sizes(drugs)[parent] > 0)).any():
            drugs = Matrix(drugs + marks(child[heir], parent[heir], drugs.shape) @ drugs)
        return stochastic(drugs)

    def _named_sides(self) -> dict[int, Poles]:
        """Find the drugs whose class's name tells a side, as thyroid beside antithyroid does."""
        drugs = self._data[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index[0].numpy()
        of_drugs = np.isin(self._system, self._system[drugs])
        child, parent = self._is_a[:, of_drugs[self._is_a[0]] & np.isin(*self._is_a)]
        names = self._concepts.name
        found: dict[int, Poles] = {}
        for one, above in zip(child.tolist(), parent.tolist(), strict=True):
            siblings = (names[other] for other in child[parent == above] if other != one)
            if sides := sides_named(names[one], siblings):
                for row in np.flatnonzero((self._paths == one).any(axis=1)).tolist():
                    found[row] = found.get(row, {}) | sides
        return found

    def _from_class_names(self, links: Matrix) -> Matrix:
        """Give a drug the diagnoses on its side, if it could borrow only from the other side."""
        group, subgroup = self._paths[:, LEVELS - 4], self._paths[:, LEVELS - 3]
        has_lenders = np.isin(subgroup, subgroup[sizes(links) > 0])
        named = [(row, *pole) for row, sides in self._named.items() for pole in sides.items()]
        present = {(group[row], axis, side) for row, axis, side in named}
        pairs = [
            (row, treated)
            for row, axis, side in named
            if not has_lenders[row] and (group[row], axis, -side) in present
            for treated, poles in self._poles.items()
            if poles.get(axis) == side
        ]
        drug, diagnosis = np.array(pairs, np.intp).reshape(-1, 2).T
        among = self._harmless & (self._system == self._system[links.indices[0]])
        weights = (links.sum(axis=0) + shares(self._substance)) * among
        return stochastic(Matrix((weights[diagnosis], (drug, diagnosis)), shape=links.shape))

    def _claims(self, links: Matrix) -> Floats:
        """Rate each of a substance's codes by its links, against the code that has the most."""
        totals, most = links.sum(axis=1), np.full(self._size, 1e-9)
        np.maximum.at(most, self._substance, totals)
        return np.asarray(totals / most[self._substance])

    def _from_classmates(self, links: Matrix) -> Matrix:
        """Lend each drug's links to the others of its classes. One with many lends each less."""
        lenders = np.flatnonzero(sizes(links))
        drugs = np.flatnonzero(np.isin(self._system, self._system[lenders]))
        weight = self._claims(links)[lenders] / np.sqrt(sizes(links)[lenders])
        votes = Matrix((self._size, self._size))
        for level in range(LEVELS - 1):
            mates = self._in_class(drugs, level, np.ones(len(drugs)))
            mates = (mates @ self._in_class(lenders, level, weight).T).tocoo()
            mates.data *= self._substance[mates.row] != self._substance[mates.col]
            votes = votes + _FADING ** (LEVELS - 2 - level) * stochastic(Matrix(mates))
        return Matrix(votes @ only(links, self._harmless))

    def _in_class(self, rows: Integers, level: int, weights: Floats) -> Matrix:
        placed = self._paths[rows, level] != MASKED
        places = rows[placed], self._paths[rows[placed], level]
        return Matrix((weights[placed], places), shape=(self._size, self._size))

    def _by_route(self, links: Matrix) -> Matrix:
        """Give a substance's link mostly to the code whose classmates have it too.

        A source links timolol to glaucoma, and does not say that it means the eye drops.
        """
        found = links.tocoo()
        support = self._from_classmates(links)[found.row, found.col] + _UNSUPPORTED
        keys = self._substance[found.row] * self._size + found.col
        _, link = np.unique(keys, return_inverse=True)
        best = np.zeros(len(keys))
        np.maximum.at(best, link, support)
        found.data = found.data * support / best[link]
        return Matrix(found)

    def _one_sided(self, links: Matrix) -> Matrix:
        """Drop from each row the opposites of what it mostly treats."""
        links, polar = links.copy(), np.isin(links.indices, list(self._poles))
        for drug, (start, stop) in enumerate(pairwise(links.indptr.tolist())):
            if start < stop and len(places := start + np.flatnonzero(polar[start:stop])):
                poles = [self._poles[column] for column in links.indices[places].tolist()]
                categories = self._category[links.indices[places]].tolist()
                taken = sides_taken(
                    zip(categories, poles, links.data[places].tolist(), strict=True)
                )
                taken |= self._named.get(drug, {})
                links.data[places] *= [not are_opposed(taken, own) for own in poles]
        links.eliminate_zeros()
        return links


def link_weights(data: HeteroData) -> Matrix:
    """Return drugs × diagnoses of the named concepts. The codes of a range weigh as one."""
    size, links = data[CONCEPT].num_nodes, data[CONCEPT, "INDICATED_FOR", CONCEPT]
    drug, diagnosis = links.edge_index.numpy()
    ranged = np.array(list(map(bool, links.range)), np.bool_)
    statement = np.where(ranged, size + numbered(links.range).numpy(), diagnosis)
    weights = shares(statement * size + drug) * data[CONCEPT].named[links.edge_index].all(0).numpy()
    matrix = Matrix((weights, (drug, diagnosis)), shape=(size, size))
    matrix.data = matrix.data.clip(max=1)
    matrix.eliminate_zeros()
    return matrix
