"""The texts of a graph's concepts, with the frozen encoder's features."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.data.hierarchy import CONCEPT


@dataclass(frozen=True)
class Names:
    """Texts, with the `features` and the concept (`owner`) of each.

    In those of a graph, row i is the name of concept i, or empty, and the synonyms follow.
    """

    text: list[str]
    owner: Tensor
    features: Tensor

    @classmethod
    def of(cls, data: HeteroData, encode: Callable[[list[str]], Tensor]) -> "Names":
        text, owner = listed(data)
        return cls(text, owner, encode(text))

    def __getitem__(self, rows: Tensor) -> "Names":
        text = [self.text[row] for row in rows.tolist()]
        return Names(text, self.owner[rows], self.features[rows])


def listed(data: HeteroData) -> tuple[list[str], Tensor]:
    """List the texts and their owners, in the order of `Names`."""
    concepts = data[CONCEPT]
    synonyms = [
        (term, row)
        for row, (name, terms) in enumerate(zip(concepts.name, concepts.synonyms, strict=True))
        for term in terms
        if name
    ]
    owner = [*range(concepts.num_nodes), *(row for _, row in synonyms)]
    return [*concepts.name, *(term for term, _ in synonyms)], torch.tensor(owner, dtype=torch.long)
