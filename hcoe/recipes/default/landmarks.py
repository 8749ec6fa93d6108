"""Keeps some parents' directions in the model, so that a text takes on what they have learned."""

import torch
from torch import Generator, Tensor
from torch_geometric.data import HeteroData

from hcoe.data.hierarchy import parent_mask
from hcoe.recipes.default.model import TextModel

_MAX_LANDMARKS = 5000
_SHARPNESS = 40.0
_WEIGHT = 1.3  # against 1 for what a text says itself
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
    priors = _PRIOR * notes[rows].log1p()
    if priors.any():  # records of diagnoses do not make drugs unlikely
        priors = torch.where(priors > 0, priors, priors[priors > 0].median())
    model.set_layer("landmark_keys", _SHARPNESS * keys, priors)
    model.set_layer("landmarks", _WEIGHT * own.T)
