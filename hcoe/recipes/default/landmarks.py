"""Keeps some parents' directions in the model, so that a text takes on what they have learned."""

import torch
from torch import Generator, Tensor
from torch_geometric.data import HeteroData

from hcoe.data.hierarchy import parent_mask
from hcoe.recipes.default.layers import SHARPNESS
from hcoe.recipes.default.model import TextModel

_MAX_LANDMARKS = 5000
_PRIOR = 0.5  # the power of a landmark's notes in its chance


def set_landmarks(
    model: TextModel, data: HeteroData, directions: Tensor, notes: Tensor, generator: Generator
) -> None:
    """Choose among the parents: those in the most `notes`, and then at random."""
    (rows,) = torch.where(parent_mask(data))
    order = (notes[rows] + torch.rand(len(rows), generator=generator)).argsort(descending=True)
    rows, layers = rows[order[:_MAX_LANDMARKS]], model.layers
    own = directions[rows]
    wording = own[:, layers.hierarchy_size :] * layers.weights["wording.weight"].any(1)
    keys = layers.query(model.hierarchy_of(own), wording)
    model.set_layer("landmark_keys", SHARPNESS * keys, _PRIOR * notes[rows].log1p())
    model.set_layer("landmarks", own.T)
