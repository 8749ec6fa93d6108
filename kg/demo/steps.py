"""Loads, trains and queries the demo's graph."""

import logging

from hcoe.settings import recipe_settings
from kg.common.home import exclusive, home
from kg.common.run_record import DEMO_RUN, delete_run
from kg.demo.sources import demo_sources
from kg.loading.plan import Plan, carry_out
from kg.loading.report import Report
from kg.loading.sources import stored_sources
from kg.query.lookup import Concept, find
from kg.store.connection import Graph
from kg.store.locks import write_lock
from kg.store.state import read_state

log = logging.getLogger(__name__)

EXAMPLE = "ICD10CM:E11.21"


def load_demo(graph: Graph, full: bool = False) -> Report | None:
    """Load the demo's sources. If the graph holds the user's data, leave it, and return None."""
    with write_lock(graph):
        stored = stored_sources(graph)
        if any(source.origin == "user" for source in stored.values()):
            return None
        plan = Plan.of({source.key: source for source in demo_sources(full)}, graph)
        carry_out(graph, stored, plan)
    report = plan.report()
    report.notes = [
        "ICD-10-CM and CCS are real. The drugs, indications, PheCodes and notes are a small "
        "model-written illustration, which your first `kg load` takes out again."
    ]
    return report


def train_demo(graph: Graph) -> None:
    """Train and publish the demo's run, in place of an earlier one."""
    from kg.runs.train import train_and_publish  # torch is slow to import, and not always needed

    with exclusive(home() / "demo.lock", "running the demo"):
        before = (read_state(graph).run or {}).get("name", DEMO_RUN)
        delete_run(DEMO_RUN)
        train_and_publish(graph, recipe_settings(), name=DEMO_RUN)
    if before != DEMO_RUN:
        log.warning(
            f"Your run {before} is no longer served. `kg publish {before}` serves it again."
        )


def example(graph: Graph) -> Concept | None:
    """Choose a concept with a vector: diabetic nephropathy, or else any."""
    if read_state(graph).run is None:
        return None
    embedded = graph.read("internal/collect_embedded")[0]["ids"]
    if not embedded:
        return None
    (concept,) = find(graph, [EXAMPLE if EXAMPLE in embedded else min(embedded)])
    return concept
