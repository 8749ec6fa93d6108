"""kg analyze and kg suggest."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hcoe.encoders.aliases import ENCODER_ALIASES
from kg.commands import corpus as shared
from kg.commands.output import JsonOption, marked, print_json, print_table, say
from kg.commands.train import DeviceOption
from kg.common.home import home
from kg.cooccurrence.corpus import Corpus

if TYPE_CHECKING:
    from kg.analysis.study import Study

EncoderOption = Annotated[
    str, typer.Option(help=f"For names: a hub name, a folder, or {', '.join(ENCODER_ALIASES)}.")
]

_SMALL_TABLES = ("table_1", "correlations", "suggestion_quality")


def analyze(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(help="Annotation files, folders or zips.")],
    corpus: Annotated[str, typer.Option(help="A name for the report's title.")] = "notes",
    system: Annotated[str | None, typer.Option(help="That of codes that do not say.")] = None,
    format_name: shared.FormatName = None,
    min_count: shared.MinCount = None,
    max_edges: shared.MaxEdges = None,
    notes: shared.NoteTables = None,
    admissions: shared.Admissions = None,
    early_fraction: shared.EarlyFraction = None,
    literal_times: shared.LiteralTimes = False,
    name_column: shared.NameColumn = None,
    document_column: shared.DocumentColumn = None,
    code_column: shared.CodeColumn = None,
    patient_column: shared.PatientColumn = None,
    where: shared.Where = None,
    ignore_column: shared.IgnoredColumns = None,
    sheet: shared.Sheets = None,
    encoding: shared.Encoding = None,
    encoder: EncoderOption = "minilm",
    out: Annotated[Path | None, typer.Option(help="A folder, or an .html file.")] = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Study how concepts co-occur in annotated notes, and write a report. It changes no graph."""
    from kg.analysis.files import Destination
    from kg.analysis.setting import read_setting
    from kg.readers.inputs import read_inputs
    from kg.store.connection import connect

    counting = Corpus(corpus, **shared.corpus_choices(context))
    destination = Destination.of(out) if out else None
    choices = shared.table_choices(context, with_corpus=True)
    inputs = read_inputs(
        paths, format_name=format_name, system=system, notes=counting, choices=choices
    )
    with connect() as graph:
        setting = read_setting(graph, inputs)

    from kg.analysis.report import write_report
    from kg.analysis.study import study

    result = study(setting, encoder, device)
    stamp = f"notes-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    destination = destination or Destination.of(home() / "reports" / stamp)
    write_report(result, destination)
    if as_json:
        small = {name: result.tables[name].to_dicts() for name in _SMALL_TABLES}
        places = {"report": str(destination.page), "tables": str(destination.tables)}
        print_json(result.facts | small | places | {"passed_over": inputs.passed_over})
    else:
        _print_study(result)
        shared.print_columns(inputs.tables)
        if inputs.passed_over:
            print_table("Files passed over", ("File", "Reason"), inputs.passed_over.items())
    for remark in inputs.remarks:
        say(f"\n{remark}", stderr=as_json)
    say(f"\nWrote {destination.page}, and its tables in {destination.tables}", stderr=as_json)


def _print_study(result: "Study") -> None:
    from kg.analysis.report import METRICS, nameless_remark, quality_rows

    facts, tables = result.facts, result.tables
    shared.print_summary(facts)
    print_table("", ("Metric", "Value"), tables["table_1"].select("metric", "text").iter_rows())
    if facts["left_out"]:
        print_table("", ("Left out or changed", "Count"), facts["left_out"].items())
    if len(correlations := tables["correlations"].filter(among="all").drop_nulls().drop("among")):
        headers = ("Notes", "NPMI against", "Pairs", "Pearson", "Spearman")
        print_table("", headers, correlations.iter_rows())
    if quality := quality_rows(tables["suggestion_quality"]):
        keys = [key for key in METRICS if key in quality["default"]]
        rows = (
            (method, *(f"{figures[key]['value']:.1f}" if key in figures else "" for key in keys))
            for method, figures in quality.items()
        )
        print_table(
            "Suggestions for held-out notes, %", ("Method", *map(METRICS.__getitem__, keys)), rows
        )
    if remark := nameless_remark(facts):
        say(f"\n{remark}")


def suggest(
    codes: Annotated[list[str], typer.Argument(metavar="CODE", help="The note's concepts.")],
    corpus: Annotated[str, typer.Option(help="A loaded corpus.")],
    k: Annotated[int, typer.Option("-k", help="How many.")] = 10,
    method: Annotated[Literal["default", "paper", "popularity"], typer.Option()] = "default",
    encoder: EncoderOption = "minilm",
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """List concepts that are probably missing from a note, with the evidence for each."""
    from kg.store.connection import connect
    from kg.suggestions import suggest as suggesting

    with connect() as graph:
        rows = suggesting.suggest(graph, codes, corpus, k, method, encoder=encoder, device=device)
    if as_json:
        print_json(rows)
    elif rows:
        cells = (
            (row["id"], marked(row["name"], row["retired"]), row["score"], _why(row["evidence"]))
            for row in rows
        )
        print_table(f"Suggestions from {corpus}", ("Id", "Name", "Score", "Evidence"), cells)
        say("These are patterns in other notes, to be checked against this one.", "dim")
    else:
        say(f"The corpus {corpus} has nothing else to suggest.")


def _why(evidence: dict[str, Any]) -> str:
    lines = [f"in {evidence['notes']:,} notes"]
    lines += [
        f"with {pair['id']} in {pair['count']:,}, NPMI {pair['npmi']:.2f}"
        for pair in evidence["cooccurs_with"]
    ]
    if kin := evidence["kin"]:
        lines.append(f"shares {kin['under']} with {kin['id']}")
    if similar := evidence["similar"]:
        lines.append(f"cosine {similar['cosine']:.2f} to {similar['id']}")
    return "\n".join(lines)
