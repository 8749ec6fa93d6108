"""From the graph to a saved run."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain, count

from hcoe.common.settings import Settings
from hcoe.data.hierarchy import CONCEPT
from hcoe.data.names import Names
from hcoe.encoders.encoder import Encoder
from hcoe.geometry.poincare import clamped_share
from hcoe.recipes.training import check_trainable, checked_device, fit
from kg.common.run_record import RunRecord, name_taken, run_folder
from kg.export.tables import to_tables
from kg.export.tensors import from_tables
from kg.query.lookup import loaded_system, releases, resolve
from kg.runs.basis import basis_of
from kg.runs.embedding import Embeddings, encode_names
from kg.runs.resuming import checkpoints_of, fingerprint, unpublished_runs
from kg.runs.run import Run
from kg.store.connection import Graph
from kg.store.state import read_state

log = logging.getLogger(__name__)


def train(
    graph: Graph,
    settings: Settings,
    *,
    name: str | None = None,
    systems: Sequence[str] = (),
    under: Sequence[str] = (),
    device: str = "cpu",
) -> Run:
    """Export, train and save. `systems` and `under` narrow the run to a part of the graph.

    If the same training was interrupted, this goes on from its last epoch. If it finished and its
    run has never been published, this returns that run.
    """
    if name and run_folder(name).exists() and name not in unpublished_runs():
        raise name_taken(name)
    processor = checked_device(device)
    read_state(graph).require_loaded()
    systems = [loaded_system(graph, system) for system in systems]
    under = [resolve(graph, code).id for code in under]

    log.info(f"Loading the encoder {settings.encoder}, with {settings.pooling} pooling")
    encoder = Encoder(settings.encoder, settings.pooling, processor)
    log.info("Exporting the graph")
    saw_sample = any(row["origin"] == "sample" for row in graph.read("internal/list_sources"))
    contents = to_tables(graph)
    contents = contents.only(contents.in_scope(systems, under)).ordered()
    data = from_tables(contents)
    loaded = releases(graph)
    check_trainable(data)
    inputs = fingerprint(data, settings, encoder.fingerprint, systems, under, str(processor))
    with checkpoints_of(inputs) as checkpoints:
        if finished := _finished(inputs, name):
            log.info(f"This training finished before, as the run {finished}")
            return Run.open(finished)
        names = Names.of(data, partial(encode_names, encoder))
        start = time.perf_counter()
        result = fit(data, names, settings, processor, checkpoints=checkpoints)
        seconds = time.perf_counter() - start
        embeddings = Embeddings.of(data, names, result.node, settings.curvature)
        now = datetime.now(UTC)
        record = RunRecord(
            name=name or _free_name(f"{settings.recipe}-{now:%Y%m%d-%H%M%S}"),
            created=now.isoformat(timespec="seconds"),
            settings=replace(settings, encoder=encoder.name),
            encoder_fingerprint=encoder.fingerprint,
            systems=systems,
            under=under,
            saw_sample=saw_sample,
            metrics={
                "concepts": len(embeddings.concepts),
                "nameless": int((~data[CONCEPT].named & ~data[CONCEPT].retired).sum()),
                "clamped_share": clamped_share(embeddings.path, settings.curvature),
                "seconds": round(seconds, 1),
                **result.account,
            },
            calibrations=[asdict(calibration) for calibration in result.calibrations],
            releases=loaded,
        )
        run = Run(record, result.model, embeddings, basis_of(contents))
        log.info(f"Saved the run in {run.save(unpublished=inputs)}")
    return run


def _finished(inputs: str, name: str | None) -> str | None:
    """The unpublished run of these inputs, which must have `name` if that is given."""
    for found, made_from in unpublished_runs().items():
        if made_from == inputs and name in (None, found):
            return found
    if name and run_folder(name).exists():
        raise name_taken(name)
    return None


def _free_name(stem: str) -> str:
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not run_folder(name).exists())
