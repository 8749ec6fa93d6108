"""kg evaluate relations."""

from enum import StrEnum
from typing import Annotated, Any, cast, get_args

import typer

from hcoe.common.settings import Baseline
from hcoe.evaluation.plan import Plan
from hcoe.settings import RecipeName
from kg.commands import benchmarks as shared
from kg.commands.benchmarks import repeated
from kg.commands.output import JsonOption, print_json, print_table, say
from kg.commands.train import DeviceOption, PoolingOption, SystemsOption, UnderOption

# Typer takes a repeated choice as an enum only.
_Recipe = StrEnum("_Recipe", get_args(RecipeName))  # type: ignore[misc]
_Baseline = StrEnum("_Baseline", get_args(Baseline))  # type: ignore[misc]


def relations(
    seed: Annotated[list[int] | None, repeated("Decides what is held out. [default: 0]")] = None,
    recipe: Annotated[list[_Recipe] | None, repeated("[default: both]")] = None,
    encoder: shared.EncoderOption = "minilm",
    pooling: PoolingOption = None,
    dimension: Annotated[list[int] | None, repeated("[default: 256]")] = None,
    epochs: Annotated[int | None, typer.Option(help="For all that is trained.")] = None,
    ablations: Annotated[bool, typer.Option("--ablations", help="Add the paper's.")] = False,
    baseline: Annotated[list[_Baseline] | None, repeated("Also train this.")] = None,
    frozen: shared.FrozenOption = None,
    vectors: shared.VectorsOption = None,
    curvature: shared.CurvatureOption = None,
    system: SystemsOption = None,
    under: UnderOption = None,
    validation: Annotated[
        bool, typer.Option("--validation", help="Score validation data only, for tuning.")
    ] = False,
    out: shared.OutOption = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Train with held-out data, and compare with baselines and with rules that learn nothing."""
    from kg.evaluation.files import ReportFiles

    plan = Plan(
        seeds=seed or Plan.seeds,
        recipes=[item.value for item in recipe or _Recipe],
        encoder=encoder,
        pooling=pooling,
        dimensions=dimension or Plan.dimensions,
        epochs=epochs,
        ablations=ablations,
        baselines=[cast(Baseline, item.value) for item in baseline or ()],
        other_encoders=frozen or (),
        on_validation=validation,
    )
    tables, files = shared.with_curvatures(vectors, curvature), ReportFiles.of(out, "relations")

    from kg.evaluation.relations import evaluate_relations
    from kg.evaluation.report import render
    from kg.store.connection import connect

    with connect() as graph:
        result = evaluate_relations(
            graph, plan, vectors=tables, systems=system or (), under=under or (), device=device
        )
    if as_json:
        print_json(result)
    else:
        _print_result(result)
    files.write(result, render(result))
    say(f"\nWrote {files.page} and {files.data.name}", stderr=as_json)


def _print_result(result: dict[str, Any]) -> None:
    from kg.evaluation.report import method_rows, preamble, sheets

    for line in preamble(result):
        say(line)
    for sheet in sheets(result):
        rows = [(row.method, *map(_cell, row.figures), row.scoring) for row in sheet.rows]
        print_table(sheet.title, ("Method", *sheet.headers, "Scoring"), rows)
        say(sheet.caption, "dim")
    print_table("Methods", ("Method", "", "Training"), method_rows(result))
    for title, reason in result["skipped"].items():
        say(f"Not run: {title}, since {reason}.")


def _cell(figure: dict[str, float] | None) -> str:
    if figure is None:
        return ""
    bounds = f" ({figure['low']:.1f}-{figure['high']:.1f})" if "low" in figure else ""
    return f"{figure['value']:.1f}{bounds}"
