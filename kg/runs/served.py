"""The served run in memory, for the questions that need its model."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from kg.errors import KgError
from kg.home import home
from kg.runs.record import editions_folder, run_folder
from kg.runs.run import Run
from kg.runs.space import Space
from kg.store.connection import Graph
from kg.store.state import read_state


def served_space(graph: Graph) -> Space:
    """As the graph has it now: a load may have retired, renamed or removed concepts since."""
    run = _served_run(graph)
    (columns,) = graph.read("internal/read_embedded")
    now = pl.DataFrame(columns, {"id": pl.String, "name": pl.String, "retired": pl.Boolean})
    concepts = run.embeddings.concepts.drop("retired").join(
        now, on=["id", "name"], how="left", maintain_order="left"
    )
    present = concepts["retired"].is_not_null()
    if not present.any():
        raise KgError(f"None of the concepts of {run.record.name} is left. Run `kg train`.")
    embeddings = replace(run.embeddings, concepts=concepts)
    return Space(replace(run, embeddings=embeddings if present.all() else embeddings.only(present)))


def _served_run(graph: Graph) -> Run:
    wanted = read_state(graph).served_run()
    name, edition = wanted["name"], wanted.get("edition")
    folder = editions_folder() / Path(edition).name if edition else run_folder(name)
    run = Run.open(folder) if folder.is_dir() else None
    if run is None or run.record.created != wanted.get("created"):
        raise KgError(
            f"The graph serves the run {name}, whose model is not in {home()}. Put its folder in "
            f"{run_folder(name).parent} and run `kg publish {name}`, or run `kg train`."
        )
    return replace(run, record=replace(run.record, name=name))
