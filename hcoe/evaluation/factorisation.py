"""The plain factorisation: the SVD of the edges between categories, with nothing learned."""

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd
from torch import Tensor
from torch.nn.functional import normalize

from hcoe.common.methods import Kind
from hcoe.common.sets import Matrix, marks, sizes
from hcoe.data.hierarchy import CONCEPT, categories
from hcoe.data.names import Names
from hcoe.evaluation.methods import Encoding, Method, Question, TermPairs
from hcoe.evaluation.rules import untied
from hcoe.evaluation.spaces import in_chunks
from hcoe.evaluation.split import Split

FACTORS = 64


class Factorisation(Method):
    """A concept has the factors of its category, and a term those of the nearest name.

    A category that no record has takes the mean of those that its codes map to. For indications,
    the table is that of ATC's classes and their drugs' diagnoses.
    """

    kind: Kind = "baseline"

    def __init__(self, split: Split, names: Names, encoding: Encoding) -> None:
        remark = f"{FACTORS} factors of the categories' NPMI × n/(n + 2), or of their drugs' links"
        super().__init__("plain factorisation", remark)
        data, self._seed, self._names, self._encoding = split.training, split.seed, names, encoding
        size, category = data[CONCEPT].num_nodes, categories(data)
        self._category = category

        def table(pairs: Tensor, weights: Tensor | None = None) -> Matrix:
            weights = torch.ones(pairs.size(1)) if weights is None else weights
            return Matrix((weights.numpy(), tuple(pairs.numpy())), shape=(size, size))

        pairs = data[CONCEPT, "CATEGORY_CO_OCCURS_WITH", CONCEPT]
        if not pairs.num_edges:
            pairs = data[CONCEPT, "CO_OCCURS_WITH", CONCEPT]
        weights = pairs.npmi.clamp(min=0) * pairs["count"] / (pairs["count"] + 2)
        together = table(category[pairs.edge_index], weights)
        own = normalize(self._factors(together + together.T)[0])
        maps = data[CONCEPT, "MAPS_TO", CONCEPT].edge_index
        across = table(category[torch.cat([maps, maps.flip(0)], dim=1)])
        mapped = normalize(torch.from_numpy(across @ own.numpy()))
        self._together = torch.where(own.any(1, keepdim=True), own, mapped)

        drug, diagnosis = data[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index
        links = marks(category[drug].numpy(), diagnosis.numpy(), (size, size))
        self._classes, self._diagnoses = self._factors(Matrix(links.astype(np.float32)))

    def answer(self, question: Question) -> dict[str, Tensor]:
        if question.relation == "indication":
            left, right = self._classes[self._category], self._diagnoses
        elif question.relation in ("comorbid", "similar"):
            left = right = self._together[self._category]
        else:
            return {}
        scores = in_chunks(lambda a, b: (left[a] * right[b]).sum(1), question)
        return {"": untied(scores, self._seed)} if scores.any() else {}

    def relate(self, pairs: TermPairs) -> Tensor | None:
        factors = self._together[self._category[self._names.owner]]
        (known,) = torch.where(factors.any(1) & self._names.features.any(1))
        if not len(known):
            return None
        names = normalize(self._names.features[known]).T
        terms = pairs.features(self._encoding).split(256)
        own = factors[known[torch.cat([(some @ names).argmax(1) for some in terms])]]
        return (own[pairs.left] * own[pairs.right]).sum(1)

    def _factors(self, table: Matrix) -> tuple[Tensor, Tensor]:
        """Return U √S and V √S, with zeros for an empty row or column."""
        found = torch.zeros(2, table.shape[0], FACTORS)
        rows, columns = np.flatnonzero(sizes(table)), np.unique(table.indices)
        if count := min(FACTORS, len(rows), len(columns)):
            u, s, v = randomized_svd(table[rows][:, columns], count, random_state=self._seed)
            found[0, rows, :count] = torch.from_numpy(u * s**0.5).float()
            found[1, columns, :count] = torch.from_numpy(v.T * s**0.5).float()
        return found[0], found[1]
