"""kg evaluate patients."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from hcoe.patients.plan import MethodName, Plan, TaskName
from kg.commands import benchmarks as shared
from kg.commands.benchmarks import repeated
from kg.commands.output import JsonOption, print_json, print_table, say
from kg.commands.train import DeviceOption, PoolingOption

_Task = StrEnum("_Task", get_args(TaskName))  # type: ignore[misc]
_Method = StrEnum("_Method", get_args(MethodName))  # type: ignore[misc]


def patients(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="MIMIC-IV, or Synthea's CSV.")],
    drug_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="ndc_map's table, for drugs.")
    ] = None,
    task: Annotated[list[_Task] | None, repeated("[default: all]")] = None,
    current_codes: Annotated[
        bool,
        typer.Option("--current-codes", help="Predict drugs from the visit's other codes too."),
    ] = False,
    stay: Annotated[
        list[str] | None, repeated("Only this class of visit is an admission.", "CLASS")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="N", help="Test every patient, in N folds.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides the split.")] = 0,
    method: Annotated[list[_Method] | None, repeated("[default: all]")] = None,
    run: Annotated[list[str] | None, repeated("A saved run to compare.", "NAME")] = None,
    encoder: shared.EncoderOption = "minilm",
    pooling: PoolingOption = None,
    frozen: shared.FrozenOption = None,
    vectors: shared.VectorsOption = None,
    curvature: shared.CurvatureOption = None,
    epochs: Annotated[int | None, typer.Option(help="For the recipes and RotatE.")] = None,
    out: shared.OutOption = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Predict death, readmission and drugs from pooled codes, and compare the methods."""
    from kg.evaluation.files import ReportFiles
    from kg.readers.patients.records import read_records

    plan = Plan(
        tasks=[cast(TaskName, item.value) for item in task or _Task],
        methods=[cast(MethodName, item.value) for item in method or _Method],
        current_codes=current_codes,
        folds=folds,
        seed=seed,
        encoder=encoder,
        pooling=pooling,
        other_encoders=frozen or (),
        epochs=epochs,
    )
    tables, files = shared.with_curvatures(vectors, curvature), ReportFiles.of(out, "patients")
    records = read_records(folder, drug_map, stay or ())

    from kg.evaluation.patients.evaluate import evaluate_patients
    from kg.evaluation.patients.report import render
    from kg.store.connection import connect

    with connect() as graph:
        result = evaluate_patients(
            graph, records, plan, runs=run or (), vectors=tables, device=device
        )
    (print_json if as_json else _print_result)(result)
    files.write(result, render(result))
    say(f"\nWrote {files.page} and {files.data.name}", stderr=as_json)


def _print_result(result: dict[str, Any]) -> None:
    from kg.evaluation.patients import tables as sheets

    for line in sheets.preamble(result):
        say(line)
    print_table(
        "Coverage: codes (their share of uses)", sheets.COVERAGE, sheets.coverage_rows(result)
    )
    for line in sheets.cohort_remarks(result):
        say(line, "dim")
    for sheet in sheets.sheets(result):
        if sheet.rows:
            rows = ((method, *cells) for _, method, cells in sheet.rows)
            print_table(sheet.title, ("Method", *sheet.headers), rows)
        else:
            say(f"\n{sheet.title}", "bold")
        say(sheet.caption, "dim" if sheet.rows else "")
    if methods := sheets.method_rows(result):
        print_table("Methods", ("Method", "", "Uses covered"), methods)
    for name, reason in result["skipped"].items():
        say(f"Not run: {name}, since {reason}.")
