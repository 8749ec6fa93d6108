"""Vectors for the concepts of an exported graph."""

import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.encoder import Encoder
from hcoe.feature_cache import encode_cached
from hcoe.geometry import path_sums
from hcoe.hierarchy import CONCEPT, named_paths
from kg.home import cache
from kg.runs.run import Embeddings


def concept_table(data: HeteroData) -> pl.DataFrame:
    concepts = data[CONCEPT]
    columns = {"id": concepts.id, "name": concepts.name, "level": concepts.level.tolist()}
    return pl.DataFrame(columns, {"id": pl.String, "name": pl.String, "level": pl.Int64})


def encode_names(encoder: Encoder, names: list[str]) -> Tensor:
    """A row of features for each name, and zeros for an empty one."""
    present = torch.tensor([bool(name) for name in names])
    encoded = encode_cached(encoder, [name for name in names if name], cache() / "names")
    features = encoded.new_zeros(len(names), encoded.size(1))
    features[present] = encoded
    return features


def with_path_sums(data: HeteroData, node: Tensor, curvature: float) -> Embeddings:
    """From a node vector for every row of `data` to both vectors for its named concepts."""
    named = data[CONCEPT].named
    path = path_sums(node, named_paths(data)[named], curvature)
    return Embeddings(concept_table(data).filter(named.numpy()), node[named], path)
