"""kg evaluate relations."""

from datetime import UTC, datetime
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from hcoe.evaluation.plan import Plan
from hcoe.settings import Baseline, Recipe
from kg.commands.output import JsonOption, print_json, print_table, say
from kg.commands.train import DeviceOption, PoolingOption, SystemsOption, UnderOption
from kg.errors import KgError
from kg.home import home

app = typer.Typer(help="Benchmarks, each with a report.", no_args_is_help=True)

# Typer takes a repeated choice as an enum only.
_Recipe = StrEnum("_Recipe", get_args(Recipe))  # type: ignore[misc]
_Baseline = StrEnum("_Baseline", get_args(Baseline))  # type: ignore[misc]


def _repeated(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=f"{text} May be repeated.", metavar=metavar, show_default=False)


@app.command()
def relations(
    seed: Annotated[list[int] | None, _repeated("Decides what is held out. [default: 0]")] = None,
    recipe: Annotated[list[_Recipe] | None, _repeated("[default: both]")] = None,
    encoder: Annotated[str, typer.Option(help="For all recipes, and frozen.")] = "minilm",
    pooling: PoolingOption = None,
    dimension: Annotated[list[int] | None, _repeated("[default: 256]")] = None,
    epochs: Annotated[int | None, typer.Option(help="For all that is trained.")] = None,
    ablations: Annotated[bool, typer.Option("--ablations", help="Add the paper's.")] = False,
    baseline: Annotated[list[_Baseline] | None, _repeated("Also train this.")] = None,
    frozen: Annotated[list[str] | None, _repeated("Another encoder to compare.", "MODEL")] = None,
    vectors: Annotated[list[Path] | None, _repeated("Vectors from elsewhere.", "FILE")] = None,
    curvature: Annotated[
        list[str] | None, _repeated("For each --vectors: 1 or 1/768 if Poincaré, else 0.", "C")
    ] = None,
    system: SystemsOption = None,
    under: UnderOption = None,
    validation: Annotated[
        bool, typer.Option("--validation", help="Score validation data only, for tuning.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="A folder, or an .html file.")] = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Train with held-out data, and compare with baselines and with rules that learn nothing."""
    from kg.evaluation.report import report_paths, write_report

    plan = Plan(
        seeds=seed or Plan.seeds,
        recipes=[cast(Recipe, item.value) for item in recipe or _Recipe],
        encoder=encoder,
        pooling=pooling,
        dimensions=dimension or Plan.dimensions,
        epochs=epochs,
        ablations=ablations,
        baselines=[cast(Baseline, item.value) for item in baseline or ()],
        other_encoders=frozen or (),
        on_validation=validation,
    )
    tables = _with_curvatures(vectors or [], curvature)
    page, data = report_paths(
        out or home() / "reports" / f"relations-{datetime.now(UTC):%Y%m%d-%H%M%S}.html"
    )

    from kg.evaluation.relations import evaluate_relations
    from kg.store.connection import connect

    with connect() as graph:
        result = evaluate_relations(
            graph, plan, vectors=tables, systems=system or (), under=under or (), device=device
        )
    if as_json:
        print_json(result)
    else:
        _print_result(result)
    write_report(result, page, data)
    say(f"\nWrote {page} and {data.name}", stderr=as_json)


def _with_curvatures(files: list[Path], texts: list[str] | None) -> list[tuple[Path, float]]:
    if texts is not None and len(texts) != len(files):
        raise KgError("Give one --curvature for each --vectors, in order, with 0 for Euclidean.")
    try:
        curvatures = [float(Fraction(text)) for text in texts or ["0"] * len(files)]
    except (ValueError, ArithmeticError) as error:
        raise KgError(f"A --curvature in {texts} is no number. Write it as 1 or 1/768.") from error
    return list(zip(files, curvatures, strict=True))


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
