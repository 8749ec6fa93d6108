"""Runs a benchmark and writes its two files. Bad options are refused before torch is imported."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path

import polars as pl

from hcoe.evaluation.plan import Plan as RelationsPlan
from hcoe.patients.plan import Plan as PatientsPlan
from kg.common.home import home
from kg.common.output import check_free, replacing, together
from kg.errors import KgError
from kg.evaluation.report import Report, Result
from kg.readers.patients.records import Records, read_records
from kg.store.connection import Graph


@dataclass(frozen=True)
class Evaluation:
    """The outcome of a benchmark.

    Attributes:
        figures: A row for each test or task, method and measure, in percent.
        page: The report, as an HTML file.
        json: The file that holds `result`.
        result: Everything that was measured, and what the run was made of.
        report: The page's text and tables.
    """

    figures: pl.DataFrame
    page: Path
    json: Path
    result: Result = field(repr=False)
    report: Report = field(repr=False)


Show = Callable[[Evaluation], None]
"""Is called before the files are written, so that a full disk does not cost the result."""


def run_relations(
    graph: Graph,
    plan: RelationsPlan,
    *,
    vectors: Sequence[Path | str] = (),
    curvature: Sequence[float | str] = (),
    system: Sequence[str] = (),
    under: Sequence[str] = (),
    out: Path | str | None = None,
    device: str = "cpu",
    show: Show | None = None,
) -> Evaluation:
    """Run `evaluate_relations`, and write its report to the folder or .html file `out`."""
    tables, files = _with_curvatures(vectors, curvature), _free_files(out, "relations")

    from kg.evaluation.relations import evaluate_relations
    from kg.evaluation.relations_report import figures, report

    result = evaluate_relations(
        graph, plan, vectors=tables, systems=system, under=under, device=device
    )
    return _written(Evaluation(figures(result), *files, result, report(result)), show)


def run_patients(
    graph: Graph,
    records: Records | Path | str,
    plan: PatientsPlan,
    *,
    drug_map: Path | str | None = None,
    stay: Sequence[str] = (),
    run: Sequence[str] = (),
    vectors: Sequence[Path | str] = (),
    curvature: Sequence[float | str] = (),
    out: Path | str | None = None,
    device: str = "cpu",
    show: Show | None = None,
) -> Evaluation:
    """Run `evaluate_patients`, and write its report to the folder or .html file `out`.

    If `records` is a path, it is read with `drug_map` and `stay`.
    """
    tables, files = _with_curvatures(vectors, curvature), _free_files(out, "patients")
    if not isinstance(records, Records):
        records = read_records(records, drug_map, stay)
    elif drug_map or stay:
        raise KgError(
            "These records are read already. Give `drug_map=` and `stay=` to read_records."
        )

    from kg.evaluation.patients.evaluate import evaluate_patients
    from kg.evaluation.patients.report import figures, report

    result = evaluate_patients(graph, records, plan, runs=run, vectors=tables, device=device)
    return _written(Evaluation(figures(result), *files, result, report(result)), show)


def _with_curvatures(
    files: Sequence[Path | str], given: Sequence[float | str]
) -> list[tuple[Path, float | None]]:
    if given and len(given) != len(files):
        raise KgError("Give one `curvature=` for each `vectors=`, in order, with 0 for Euclidean.")
    try:
        curvatures = [float(Fraction(value)) for value in given]
    except (ValueError, ArithmeticError) as error:
        raise KgError(f"A `curvature=` in {given} is no number. Write it as 1 or 1/768.") from error
    return list(zip_longest((Path(file).expanduser() for file in files), curvatures))


def _free_files(out: Path | str | None, name: str) -> tuple[Path, Path]:
    """Name the page and the JSON file. `out` is one of them, or else their folder."""
    dated = home() / "reports" / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}.html"
    path = Path(out or dated).expanduser()
    path = path if path.suffix.lower() in (".html", ".json") else path / f"{name}.html"
    check_free(*(files := (path.with_suffix(".html"), path.with_suffix(".json"))))
    return files


def _written(found: Evaluation, show: Show | None) -> Evaluation:
    if show:
        show(found)
    texts = {found.json: json.dumps(found.result, indent=2) + "\n", found.page: found.report.page()}
    with together(*texts):
        for path, text in texts.items():
            with replacing(path) as file:
                file.write(text.encode())
    return found
