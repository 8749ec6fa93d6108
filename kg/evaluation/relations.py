"""The relations benchmark on the loaded graph. It changes neither the graph nor the runs."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from hcoe.encoder import Encoder
from hcoe.evaluation.baselines import check_installed
from hcoe.evaluation.benchmark import benchmark
from hcoe.evaluation.plan import Plan
from hcoe.hierarchy import CONCEPT
from hcoe.names import Names
from hcoe.settings import Pooling
from hcoe.training import check_trainable, checked_device
from kg.evaluation.vectors import read_tables
from kg.export.network import to_networkx
from kg.export.pyg import from_network
from kg.query.lookup import loaded_system, resolve
from kg.runs.embedding import encode_names
from kg.store.connection import Graph
from kg.store.state import read_state

log = logging.getLogger(__name__)


def evaluate_relations(
    graph: Graph,
    plan: Plan,
    *,
    vectors: Sequence[tuple[Path, float | None]] = (),
    systems: Sequence[str] = (),
    under: Sequence[str] = (),
    device: str = "cpu",
) -> dict[str, Any]:
    """`vectors` are files, each with its ball's curvature, 0 if Euclidean, or None for its own."""
    processor = checked_device(device)
    for baseline in plan.baselines:
        check_installed(baseline)
    read_state(graph).require_loaded()
    systems = [loaded_system(graph, system) for system in systems]
    under = [resolve(graph, code).id for code in under]
    wanted = {
        *plan.frozen().values(),
        *((m.settings.encoder, m.settings.pooling) for m in plan.models()),
    }
    encoders = {key: Encoder(*key, processor) for key in sorted(wanted)}

    log.info("Exporting the graph")
    sources = graph.read("internal/list_sources")
    data = from_network(to_networkx(graph), systems, under, whole=["PHECODE"])
    check_trainable(data)
    tables = read_tables(vectors, data[CONCEPT].id)

    @cache
    def encode(encoder: str, pooling: Pooling) -> Names:
        return Names.of(data, partial(encode_names, encoders[encoder, pooling]))

    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "plan": asdict(plan) | {"systems": systems, "under": under},
        "encoder": plan.models()[0].settings.encoder,
        "concepts": data[CONCEPT].num_nodes,
        "sources": [source["name"] for source in sources],
        "saw_sample": any(source["origin"] == "sample" for source in sources),
        **benchmark(data, encode, plan, tables, processor),
    }
