"""Makes a run the served one."""

import logging
from dataclasses import asdict

import polars as pl
import torch
from torch import Tensor

from hcoe.encoder import Encoder
from hcoe.hierarchy import CONCEPT
from hcoe.training import checked_device
from kg.errors import KgError
from kg.export.pyg import to_pyg
from kg.runs.embedding import concept_table, encode_names, with_path_sums
from kg.runs.run import Run
from kg.store import vectors
from kg.store.connection import Graph
from kg.store.state import steady

log = logging.getLogger(__name__)


def publish(graph: Graph, run: Run, device: str = "cpu") -> int:
    """Write a vector onto each named concept in the run's scope, and return how many.

    The graph is taken as it is now: concepts that were loaded or renamed since training are
    embedded with the run's model, and every path is summed afresh.
    """
    record, settings = run.record, run.record.settings
    processor = checked_device(device)
    with steady(graph):
        log.info(f"Publishing {record.name}")
        data = to_pyg(graph, record.systems, record.under)
        if not data[CONCEPT].named.any():
            raise KgError(
                f"The graph has no named concept in the scope of {record.name}. "
                "Load what it was trained on."
            )
        node = _node_vectors(run, concept_table(data), processor)
        embeddings = with_path_sums(data, node, settings.curvature)
        served = embeddings.path if settings.serve == "path" else embeddings.node
        properties = asdict(settings) | {
            "name": record.name,
            "curvature": settings.curvature,
            "saw_sample": record.saw_sample,
        }
        vectors.serve(graph, properties, embeddings.concepts["id"].to_list(), served.numpy())
    return len(served)


def _node_vectors(run: Run, concepts: pl.DataFrame, device: torch.device) -> Tensor:
    saved = run.embeddings
    matched = concepts.with_row_index("row").join(
        saved.concepts.with_row_index("saved_row"), on=["id", "name", "level"], how="left"
    )
    known = matched.drop_nulls("saved_row")
    new = matched.filter(pl.col("saved_row").is_null(), pl.col("name") != "")
    node = saved.node.new_zeros(len(concepts), saved.node.size(1))
    node[known["row"].to_list()] = saved.node[known["saved_row"].to_list()]
    if not new.is_empty():
        log.info(f"Embedding {len(new):,} concepts that were loaded or renamed since training")
        features = encode_names(_same_encoder(run, device), new["name"].to_list())
        levels = torch.tensor(new["level"].to_list())
        node[new["row"].to_list()] = run.model.node_vectors(features, levels)
    return node


def _same_encoder(run: Run, device: torch.device) -> Encoder:
    settings = run.record.settings
    encoder = Encoder(settings.encoder, settings.pooling, device)
    if encoder.fingerprint != run.record.encoder_fingerprint:
        raise KgError(
            f"The encoder {settings.encoder} is no longer the one that {run.record.name} was "
            "trained on, so new concepts would land in the wrong place. Restore it, or train again."
        )
    return encoder
