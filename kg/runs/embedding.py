"""Vectors for the concepts of an exported graph."""

import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.common.settings import Settings
from hcoe.data.hierarchy import CONCEPT, named_paths, parent_mask
from hcoe.data.names import Names
from hcoe.encoders.cache import encode_cached
from hcoe.encoders.encoder import Encoder
from hcoe.geometry.manifolds import geometry_of
from kg.common.run_record import RunRecord, names_cache
from kg.errors import KgError
from kg.runs.folder import Arrays
from kg.runs.run import Embeddings


def embeddings_of(data: HeteroData, names: Names, node: Tensor, settings: Settings) -> Embeddings:
    """Keep the named concepts, given a node vector for every row of `data`, and sum their paths."""
    named = data[CONCEPT].named
    path = geometry_of(settings).path_sums(node, named_paths(data)[named])
    kept, row = named[names.owner], (named.cumsum(0) - 1)[names.owner]
    texts = pl.DataFrame({"text": names.text, "row": row.numpy()}).filter(kept.numpy())
    tensors = {"node": node[named], "path": path, "features": names.features.half()[kept]}
    return Embeddings(concept_table(data).filter(named.numpy()), texts, arrays_of(tensors))


def arrays_of(tensors: dict[str, Tensor]) -> Arrays:
    return {key: tensor.contiguous().numpy() for key, tensor in tensors.items()}


def concept_table(data: HeteroData) -> pl.DataFrame:
    concepts = data[CONCEPT]
    numbers = {"level": concepts.level, "retired": concepts.retired, "parent": parent_mask(data)}
    table = pl.DataFrame({"id": concepts.id, "name": concepts.name}, {"id": str, "name": str})
    return table.with_columns(pl.Series(key, values.numpy()) for key, values in numbers.items())


def encode_names(encoder: Encoder, names: list[str]) -> Tensor:
    """Return a row of features for each name, and zeros for an empty one."""
    features = encode_cached(encoder, names, names_cache())
    features[torch.tensor([not name for name in names])] = 0
    return features


def encoder_of(record: RunRecord, device: torch.device | str = "cpu") -> Encoder:
    """Load the encoder that the run was trained on, and refuse one that has changed."""
    settings = record.settings
    for infer_case in (True, False):  # in format version 1, a cased vocabulary could be lowered
        encoder = Encoder(settings.encoder, settings.pooling, device, infer_case=infer_case)
        if encoder.fingerprint == record.encoder_fingerprint:
            return encoder
    raise KgError(
        f"The encoder {settings.encoder} is no longer the one that {record.name} was trained "
        "on, so new names would land in the wrong place. Restore it, or train again."
    )
