"""kg analyze and kg suggest."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hcoe.encoders.aliases import ENCODER_ALIASES
from kg.api.display import marked
from kg.commands import corpus as shared
from kg.commands.graph import CommandGraph, arguments
from kg.commands.output import JsonOption, as_flags, print_json, print_table, say, show, with_flags
from kg.commands.train import DeviceOption

EncoderOption = Annotated[
    str, typer.Option(help=f"For names: a hub name, a folder, or {', '.join(ENCODER_ALIASES)}.")
]

_SMALL_TABLES = ("table_1", "correlations", "suggestion_quality")


def analyze(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(help="Annotation files, folders or zips.")],
    corpus: Annotated[str, typer.Option(help="A name for the report's title.")] = "notes",
    system: Annotated[str | None, typer.Option(help="That of codes that do not say.")] = None,
    format: shared.Format = None,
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
    with CommandGraph() as graph:
        found = graph.analyze(*paths, **arguments(context, "paths"))
    found.passed_over = {file: as_flags(why) for file, why in found.passed_over.items()}
    found.facts["left_out"] = {as_flags(why): n for why, n in found.facts["left_out"].items()}
    if as_json:
        small = {name: found.tables[name].to_dicts() for name in _SMALL_TABLES}
        places = {"report": str(found.report), "tables": str(found.tables_folder)}
        print_json(found.facts | small | places | {"passed_over": found.passed_over})
    show(with_flags(found.closing() if as_json else found.parts()), stderr=as_json)


def suggest(
    codes: Annotated[list[str], typer.Argument(metavar="CODE", help="The note's concepts.")],
    corpus: Annotated[str, typer.Option(help="A loaded corpus.")],
    k: Annotated[int, typer.Option("-k", help="How many.")] = 10,
    method: Annotated[
        Literal["default", "paper", "popularity"], typer.Option(help="How to rank.")
    ] = "default",
    encoder: EncoderOption = "minilm",
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """List concepts that are probably missing from a note, with the evidence for each."""
    with CommandGraph() as graph:
        rows = graph.suggest(codes, corpus, k, method, encoder=encoder, device=device)
    if as_json:
        print_json(rows)
    elif rows:
        cells = ((row["id"], marked(row), row["score"], _why(row["evidence"])) for row in rows)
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
    if relative := evidence["kin"]:
        lines.append(f"shares {relative['under']} with {relative['id']}")
    if similar := evidence["similar"]:
        lines.append(f"cosine {similar['cosine']:.2f} to {similar['id']}")
    return "\n".join(lines)
