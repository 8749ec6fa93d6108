"""The options and the output that the two commands of kg evaluate share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg.commands.output import as_flags, print_json, print_table, say

if TYPE_CHECKING:
    from kg.evaluation.run import Evaluation


def repeated(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=f"{text} May be repeated.", metavar=metavar, show_default=False)


EncoderOption = Annotated[str, typer.Option(help="For all recipes, and frozen.")]
FrozenOption = Annotated[list[str] | None, repeated("Another encoder to compare.", "MODEL")]
VectorsOption = Annotated[list[Path] | None, repeated("Vectors from elsewhere.", "FILE")]
CurvatureOption = Annotated[
    list[str] | None, repeated("For each --vectors: 1 or 1/768 if Poincaré, else 0.", "C")
]
OutOption = Annotated[Path | None, typer.Option(help="A folder, or an .html file.")]


def print_result(found: "Evaluation") -> None:
    print_json(found.result)


def print_report(found: "Evaluation") -> None:
    for line in found.report.preamble:
        say(as_flags(line))
    for table in found.report.tables:
        if table.rows:
            print_table(table.title, table.headers, (row.cells for row in table.rows))
        else:
            say(f"\n{table.title}", "bold")
        if table.caption:
            say(as_flags(table.caption), "dim" if table.rows else "")
        for line in table.notes:
            say(as_flags(line))


def print_files(found: "Evaluation", as_json: bool) -> None:
    say(f"\nWrote {found.page} and {found.json.name}", stderr=as_json)
