"""Makes a run the served one."""

import logging
import shutil
import uuid
from dataclasses import asdict, replace

import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.data.hierarchy import CONCEPT
from hcoe.data.names import Names
from hcoe.recipes.training import checked_device, extend
from kg.common.run_record import RECORD_FILE, editions_folder, read_record, run_folder
from kg.errors import KgError
from kg.export.tables import to_tables
from kg.export.tensors import from_tables
from kg.query.lookup import releases
from kg.runs.basis import basis_of, changes, republished
from kg.runs.embedding import Embeddings, concept_table, encode_names, encoder_of
from kg.runs.freshness import packed
from kg.runs.resuming import UNPUBLISHED, unpublished_runs
from kg.runs.run import Run
from kg.store import vectors
from kg.store.connection import Graph
from kg.store.locks import write_lock
from kg.store.staleness import Reason

log = logging.getLogger(__name__)


def publish(graph: Graph, run: Run, device: str = "cpu") -> int:
    """Write a vector onto each named concept in the run's scope, and return how many.

    The graph is taken as it is now: concepts that were loaded, renamed or moved since training are
    embedded with the run's model, and every path is summed afresh. If that changes the run, the
    result is kept as an edition beside the runs, for `served_space`.
    """
    processor = checked_device(device)
    with write_lock(graph):
        run = _as_saved(run)
        record, settings = run.record, run.record.settings
        log.info(f"Publishing {record.name}")
        now, basis, changed = _current(graph, run, processor)
        edition = None
        if not _is_same(run, now, basis):
            edition = uuid.uuid4().hex
            later = replace(record, releases=releases(graph))
            Run(later, run.model, now, basis).save(editions_folder() / edition)
        properties = asdict(settings) | {
            "name": record.name,
            "created": record.created,
            "edition": edition,
            "curvature": settings.curvature,
            "saw_sample": record.saw_sample,
            "only_systems": record.systems,
            "under": record.under,
        }
        ids, points = now.concepts["id"].to_list(), now.vectors(settings.serve).numpy()
        del now
        staleness = vectors.serve(graph, properties, ids, points, packed(basis), changed)
        for folder in editions_folder().glob("*/"):
            if folder.name != edition:
                shutil.rmtree(folder)
        if record.name in unpublished_runs():
            (run_folder(record.name) / UNPUBLISHED).unlink()
    staleness.warn(changed, None)
    return len(ids)


def _as_saved(run: Run) -> Run:
    """An unload may have taken text from notes out of its folder since `run` was read."""
    if (run_folder(run.record.name) / RECORD_FILE).exists():
        saved = read_record(run.record.name)
        if saved.is_of(run.record) and saved.metrics != run.record.metrics:
            return Run.open(saved.name)
    return run


def _is_same(run: Run, now: Embeddings, basis: pl.DataFrame) -> bool:
    saved = run.embeddings
    if not (now.concepts.equals(saved.concepts) and now.names.equals(saved.names)):
        return False
    if run.basis is not None:
        matters = pl.col("name").is_not_null() | pl.col("successor").is_not_null()
        if not basis.filter(matters).equals(run.basis.filter(matters)):
            return False
    return now.node.equal(saved.node) and now.path.allclose(saved.path)


def _current(
    graph: Graph, run: Run, device: torch.device
) -> tuple[Embeddings, pl.DataFrame, dict[str, Reason]]:
    """The vectors for the graph as it is now, their basis, and those that stay out of date."""
    settings = run.record.settings
    contents = to_tables(graph)
    contents = contents.only(contents.in_scope(run.record.systems, run.record.under)).ordered()
    data = from_tables(contents)
    if not data[CONCEPT].named.any():
        raise KgError(
            f"The graph has no named concept in the scope of {run.record.name}. "
            "Load what it was trained on."
        )
    now = basis_of(contents)
    if (trained := run.basis) is None:
        log.info(f"{run.record.name} has no record of its parents and links: the graph's stand in.")
        trained = now
    # Paths are summed afresh in any case, and the paper's node vectors do not depend on parents.
    found = changes(trained, contents, "default", "node") if settings.recipe == "default" else {}
    moved = [key for key, reason in found.items() if reason == "moved"]
    names = Names.of(data, lambda texts: _features(run, texts, device))
    node, fresh = _node_vectors(run, data, names, moved)
    basis = now
    if settings.recipe == "default":
        basis = republished(trained, now, fresh)
        found = changes(basis, contents, "default", "node")
    changed = {key: found[key] for key in now.drop_nulls("name")["id"] if key in found}
    return Embeddings.of(data, names, node, settings.curvature), basis, changed


def _features(run: Run, texts: list[str], device: torch.device) -> Tensor:
    saved = run.embeddings
    rows = {text: row for row, text in enumerate(saved.names["text"])}
    features = saved.features[[rows.get(text, 0) for text in texts]]
    if new := [row for row, text in enumerate(texts) if text and text not in rows]:
        encoder = encoder_of(run.record, device)
        features[new] = encode_names(encoder, [texts[row] for row in new]).half()
    return features


def _node_vectors(
    run: Run, data: HeteroData, names: Names, moved: list[str]
) -> tuple[Tensor, list[bool]]:
    """A vector for each concept, and whether it has no trained one."""
    saved, key = run.embeddings, ["id", "name", "level"]
    earlier = saved.concepts.select(key).with_row_index("saved").remove(pl.col("id").is_in(moved))
    matched = concept_table(data).join(earlier, on=key, how="left", maintain_order="left")
    row = torch.tensor(matched["saved"].cast(pl.Int64).fill_null(-1).to_list())
    node = saved.node[row]
    node[row < 0] = 0
    (new,) = torch.where((row < 0) & data[CONCEPT].named)
    if len(new):
        log.info(
            f"Embedding {len(new):,} concepts that were loaded, renamed or moved since training"
        )
        node[new] = extend(run.model, data, node, new, names.features[new].float())
    return node, (row < 0).tolist()
