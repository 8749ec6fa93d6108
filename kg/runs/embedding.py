"""Vectors for the concepts of an exported graph."""

from dataclasses import dataclass

import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.common.settings import Vector
from hcoe.data.hierarchy import CONCEPT, named_paths, parent_mask
from hcoe.data.names import Names
from hcoe.encoders.cache import encode_cached
from hcoe.encoders.encoder import Encoder
from hcoe.geometry.poincare import path_sums
from kg.common.run_record import RunRecord, names_cache
from kg.errors import KgError


@dataclass(frozen=True)
class Embeddings:
    """`concepts` has `id`, `name`, `level`, `retired` and `parent` for each named concept, and
    `node` and `path` its float64 vectors. `names` has the `text` and the concept's `row` of each
    name and synonym, and `features` the encoder's output for it, in float16.
    """

    concepts: pl.DataFrame
    names: pl.DataFrame
    node: Tensor
    path: Tensor
    features: Tensor

    @classmethod
    def of(cls, data: HeteroData, names: Names, node: Tensor, curvature: float) -> "Embeddings":
        """From a node vector for every row of `data`."""
        named = data[CONCEPT].named
        path = path_sums(node, named_paths(data)[named], curvature)
        kept, row = named[names.owner], (named.cumsum(0) - 1)[names.owner]
        texts = pl.DataFrame({"text": names.text, "row": row.numpy()}).filter(kept.numpy())
        concepts = concept_table(data).filter(named.numpy())
        return cls(concepts, texts, node[named], path, names.features.half()[kept])

    def only(self, mask: pl.Series) -> "Embeddings":
        """The concepts in `mask`, with their names."""
        rows, owner = torch.tensor(mask.to_numpy()), self.names["row"]
        kept = mask.gather(owner)
        names = self.names.with_columns(row=mask.cum_sum().cast(pl.Int64).gather(owner) - 1)
        features = self.features[torch.tensor(kept.to_numpy())]
        return Embeddings(
            self.concepts.filter(mask),
            names.filter(kept),
            self.node[rows],
            self.path[rows],
            features,
        )

    def vectors(self, kind: Vector) -> Tensor:
        return self.path if kind == "path" else self.node


def concept_table(data: HeteroData) -> pl.DataFrame:
    concepts = data[CONCEPT]
    numbers = {"level": concepts.level, "retired": concepts.retired, "parent": parent_mask(data)}
    table = pl.DataFrame({"id": concepts.id, "name": concepts.name}, {"id": str, "name": str})
    return table.with_columns(pl.Series(key, values.numpy()) for key, values in numbers.items())


def encode_names(encoder: Encoder, names: list[str]) -> Tensor:
    """A row of features for each name, and zeros for an empty one."""
    features = encode_cached(encoder, names, names_cache())
    features[torch.tensor([not name for name in names])] = 0
    return features


def encoder_of(record: RunRecord, device: torch.device | str = "cpu") -> Encoder:
    """The one that the run was trained on."""
    settings = record.settings
    for infer_case in (True, False):  # in format version 1, a cased vocabulary could be lowered
        encoder = Encoder(settings.encoder, settings.pooling, device, infer_case=infer_case)
        if encoder.fingerprint == record.encoder_fingerprint:
            return encoder
    raise KgError(
        f"The encoder {settings.encoder} is no longer the one that {record.name} was trained "
        "on, so new names would land in the wrong place. Restore it, or train again."
    )
