"""Vectors for the concepts of an exported graph."""

from dataclasses import dataclass

import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.encoder import Encoder
from hcoe.feature_cache import encode_cached
from hcoe.geometry import path_sums
from hcoe.hierarchy import CONCEPT, named_paths, parent_mask
from hcoe.names import Names
from hcoe.settings import Vector
from kg.errors import KgError
from kg.runs.record import RunRecord, names_cache
from kg.statements import GRAPH_CONCEPTS, GRAPH_EDGES, conformed
from kg.store.tables import Contents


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


def contents_of(data: HeteroData) -> Contents:
    """As tables again, with the properties that a basis needs."""
    nodes = data[CONCEPT]
    columns = {"id": nodes.id, "name": [name or None for name in nodes.name]}
    columns |= {"synonyms": nodes.synonyms, "retired": nodes.retired.tolist()}
    concepts = pl.DataFrame(columns, {key: GRAPH_CONCEPTS[key] for key in columns})
    edges = []
    for (_, kind, _), store in data.edge_items():
        start, end = (concepts["id"].gather(rows) for rows in store.edge_index.numpy())
        keys = [key for key in ("combination", "stratum", "npmi", "association") if key in store]
        values = (x.numpy() if isinstance(x := store[key], Tensor) else x for key in keys)
        properties = dict(zip(keys, values, strict=True))
        edges.append(
            pl.DataFrame({"start": start, "end": end, **properties}).with_columns(type=pl.lit(kind))
        )
    return Contents(concepts, conformed(GRAPH_EDGES, edges))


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
