"""The options for annotated notes, which kg load and kg analyze share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kg.commands.output import print_table, say
from kg.cooccurrence.corpus import Corpus


def _option(text: str, metavar: str, default: object = None) -> Any:
    shown = "" if default is None else f" [default: {default}]"
    return typer.Option(help=text + shown, metavar=metavar, show_default=False)


FormatName = Annotated[str | None, typer.Option("--format", help="Read every file in this format.")]
MinCount = Annotated[
    int | None,
    _option("Name nothing that fewer patients (or else notes) have.", "N", Corpus.min_count),
]
MaxEdges = Annotated[
    int | None, _option("Keep a concept's strongest edges in each stratum.", "N", Corpus.max_edges)
]
NoteTables = Annotated[
    list[Path] | None, _option("Each note's patient, admission and time. May be repeated.", "FILE")
]
Admissions = Annotated[list[Path] | None, _option("When each stay began and ended.", "FILE")]
EarlyFraction = Annotated[
    float | None, _option("The share of a stay that is early.", "SHARE", Corpus.early_fraction)
]
LiteralTimes = Annotated[
    bool, typer.Option("--literal-times", help="Take a date for its midnight, as the paper does.")
]
NameColumn = Annotated[
    str | None, _option("Name concepts by this column, whose text is then kept.", "COLUMN")
]
DocumentColumn = Annotated[str | None, _option("The header of the notes' ids.", "COLUMN")]
CodeColumn = Annotated[str | None, _option("The header of the codes.", "COLUMN")]
PatientColumn = Annotated[str | None, _option("The header of the patients' ids.", "COLUMN")]


def corpus_choices(context: typer.Context) -> dict[str, Any]:
    """Those of the command's options that the user gave and that are fields of a Corpus."""
    return {
        name: value
        for name, value in context.params.items()
        if name in Corpus.__dataclass_fields__ and value is not None and value is not False
        if value not in ((), [])
    }


def print_summary(summary: dict[str, Any]) -> None:
    patients, notes = summary["patients"], summary["notes"]
    whose = f"of {patients:,} patients" if patients else "whose patients are unknown"
    say(f"\nThe corpus has {notes['all']:,} notes or visits, {whose}.")
    if len(notes) > 1:
        staged = [(stratum, count) for stratum, count in notes.items() if stratum != "all"]
        neither = [(f"neither: {reason}", count) for reason, count in summary["neither"].items()]
        print_table("", ("Place in the stay", "Notes"), [*staged, *neither])
