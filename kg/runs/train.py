"""From the graph to a saved run."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial

from hcoe.encoder import Encoder
from hcoe.geometry import clamped_share
from hcoe.names import Names
from hcoe.settings import Settings
from hcoe.training import check_trainable, checked_device, fit
from kg.errors import KgError
from kg.export.pyg import to_pyg
from kg.query.lookup import loaded_system, resolve
from kg.runs.embedding import Embeddings, encode_names
from kg.runs.record import RunRecord, run_folder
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
    """Export, train and save. `systems` and `under` narrow the run to a part of the graph."""
    now = datetime.now(UTC)
    name = name or f"{settings.recipe}-{now:%Y%m%d-%H%M%S}"
    if run_folder(name).exists():
        raise KgError(f"There is already a run called {name}. Give another --name.")
    processor = checked_device(device)
    read_state(graph).require_loaded()
    systems = [loaded_system(graph, system) for system in systems]
    under = [resolve(graph, code).id for code in under]

    log.info(f"Loading the encoder {settings.encoder}, with {settings.pooling} pooling")
    encoder = Encoder(settings.encoder, settings.pooling, processor)
    log.info("Exporting the graph")
    saw_sample = any(row["origin"] == "sample" for row in graph.read("internal/list_sources"))
    data = to_pyg(graph, systems, under)
    check_trainable(data)
    names = Names.of(data, partial(encode_names, encoder))
    start = time.perf_counter()
    result = fit(data, names, settings, processor)
    seconds = time.perf_counter() - start
    embeddings = Embeddings.of(data, names, result.node, settings.curvature)

    record = RunRecord(
        name=name,
        created=now.isoformat(timespec="seconds"),
        settings=replace(settings, encoder=encoder.name),
        encoder_fingerprint=encoder.fingerprint,
        systems=systems,
        under=under,
        saw_sample=saw_sample,
        metrics={
            "concepts": len(embeddings.concepts),
            "nameless": len(result.node) - len(embeddings.concepts),
            "clamped_share": clamped_share(embeddings.path, settings.curvature),
            "seconds": round(seconds, 1),
            **result.account,
        },
        calibrations=[asdict(calibration) for calibration in result.calibrations],
    )
    run = Run(record, result.model, embeddings)
    log.info(f"Saved the run in {run.save()}")
    return run
