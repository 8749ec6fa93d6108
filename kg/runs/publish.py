"""Makes a run the served one."""

import logging
import shutil
import uuid
from dataclasses import asdict, replace

import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.hierarchy import CONCEPT
from hcoe.names import Names
from hcoe.training import checked_device, extend
from kg.errors import KgError
from kg.export.pyg import to_pyg
from kg.runs.embedding import Embeddings, concept_table, encode_names, encoder_of
from kg.runs.record import editions_folder, run_folder
from kg.runs.resuming import UNPUBLISHED, unpublished_runs
from kg.runs.run import Run
from kg.store import vectors
from kg.store.connection import Graph
from kg.store.locks import changing

log = logging.getLogger(__name__)


def publish(graph: Graph, run: Run, device: str = "cpu") -> int:
    """Write a vector onto each named concept in the run's scope, and return how many.

    The graph is taken as it is now: concepts that were loaded or renamed since training are
    embedded with the run's model, and every path is summed afresh. If that changes the run's
    concepts, the result is kept as an edition beside the runs, for `served_space`.
    """
    record, settings = run.record, run.record.settings
    processor = checked_device(device)
    with changing(graph):
        log.info(f"Publishing {record.name}")
        saved, now = run.embeddings, _current(graph, run, processor)
        edition = None
        if not (now.concepts.equals(saved.concepts) and now.names.equals(saved.names)):
            edition = uuid.uuid4().hex
            replace(run, embeddings=now).save(editions_folder() / edition)
        properties = asdict(settings) | {
            "name": record.name,
            "created": record.created,
            "edition": edition,
            "curvature": settings.curvature,
            "saw_sample": record.saw_sample,
        }
        ids, points = now.concepts["id"].to_list(), now.vectors(settings.serve).numpy()
        del now
        vectors.serve(graph, properties, ids, points)
        for folder in editions_folder().glob("*/"):
            if folder.name != edition:
                shutil.rmtree(folder)
        if record.name in unpublished_runs():
            (run_folder(record.name) / UNPUBLISHED).unlink()
    return len(ids)


def _current(graph: Graph, run: Run, device: torch.device) -> Embeddings:
    data = to_pyg(graph, run.record.systems, run.record.under)
    if not data[CONCEPT].named.any():
        raise KgError(
            f"The graph has no named concept in the scope of {run.record.name}. "
            "Load what it was trained on."
        )
    names = Names.of(data, lambda texts: _features(run, texts, device))
    return Embeddings.of(
        data, names, _node_vectors(run, data, names), run.record.settings.curvature
    )


def _features(run: Run, texts: list[str], device: torch.device) -> Tensor:
    saved = run.embeddings
    rows = {text: row for row, text in enumerate(saved.names["text"])}
    features = saved.features[[rows.get(text, 0) for text in texts]]
    if new := [row for row, text in enumerate(texts) if text and text not in rows]:
        encoder = encoder_of(run.record, device)
        features[new] = encode_names(encoder, [texts[row] for row in new]).half()
    return features


def _node_vectors(run: Run, data: HeteroData, names: Names) -> Tensor:
    saved, key = run.embeddings, ["id", "name", "level"]
    earlier = saved.concepts.select(key).with_row_index("saved")
    matched = concept_table(data).join(earlier, on=key, how="left", maintain_order="left")
    row = torch.tensor(matched["saved"].cast(pl.Int64).fill_null(-1).to_list())
    node = saved.node[row]
    node[row < 0] = 0
    (new,) = torch.where((row < 0) & data[CONCEPT].named)
    if len(new):
        log.info(f"Embedding {len(new):,} concepts that were loaded or renamed since training")
        node[new] = extend(run.model, data, node, new, names.features[new].float())
    return node
