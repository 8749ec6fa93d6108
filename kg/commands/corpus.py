"""The options for tables and annotated notes, which kg load and kg analyze share."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg.commands.output import print_table, say
from kg.cooccurrence.corpus import Corpus
from kg.errors import KgError

if TYPE_CHECKING:
    from kg.parsing.choices import Choices, Usage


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
    str | None,
    _option(
        "The header of the names. Of notes, a text is kept if enough patients have it.", "COLUMN"
    ),
]
DocumentColumn = Annotated[str | None, _option("The header of the notes' ids.", "COLUMN")]
CodeColumn = Annotated[
    list[str] | None,
    _option("The header of the codes. For visits it may be repeated, or be dx1=SYSTEM.", "COLUMN"),
]
PatientColumn = Annotated[
    str | None, _option("The header of the patients' ids, or none.", "COLUMN")
]
ParentColumn = Annotated[str | None, _option("The header of the parents or groups.", "COLUMN")]
DrugColumn = Annotated[str | None, _option("The header of a link table's ATC codes.", "COLUMN")]
MapColumns = Annotated[
    list[str] | None, _option("A column of codes that your own map to.", "COLUMN=SYSTEM")
]
Where = Annotated[
    list[str] | None, _option("Read only such rows. Also COLUMN!=VALUE, and A|B.", "COLUMN=VALUE")
]
IgnoredColumns = Annotated[
    list[str] | None, _option("A column that changes nothing. * stands for any text.", "COLUMN")
]
Sheets = Annotated[list[str] | None, _option("Read only this sheet, even if hidden.", "TITLE")]
Encoding = Annotated[str | None, _option("That of text which is not Unicode, as cp1250.", "NAME")]


def corpus_choices(context: typer.Context) -> dict[str, Any]:
    """Those of the command's options that the user gave and that are fields of a Corpus."""
    return {
        name: value
        for name, value in context.params.items()
        if name in Corpus.__dataclass_fields__ and value is not None and value is not False
        if value not in ((), [])
    }


def table_choices(context: typer.Context, with_corpus: bool) -> "Choices":
    """With a corpus, --code-column and --name-column are about its notes."""
    from kg.parsing.choices import Choices

    given = context.params
    columns = {role: given.get(f"{role}_column") for role in ("parent", "drug")}
    if not with_corpus:
        if len(codes := given["code_column"] or []) > 1:
            raise KgError("Several --code-column are for coded visits. Give --corpus NAME.")
        columns |= {"code": next(iter(codes), None), "name": given["name_column"]}
    maps = [text.rpartition("=") for text in given.get("map_column") or ()]
    if not all(header and system for header, _, system in maps):
        raise KgError("Write --map-column as COLUMN=SYSTEM, such as icd=ICD10CM.")
    return Choices(
        given["encoding"],
        given["sheet"] or (),
        {role: header for role, header in columns.items() if header},
        {header: system for header, _, system in maps},
        given["where"] or (),
        given["ignore_column"] or (),
    )


def print_columns(tables: "list[Usage]") -> None:
    """Of many files that have the same columns, the first stands for all."""
    alike: dict[tuple[str, str], list[str]] = {}
    for table in tables:
        runs = groupby(table.used, key=lambda header: _role(header, table.used[header]))
        used = (", ".join(headers) + role for role, headers in runs)
        if table.used:
            columns = ", ".join(used), ", ".join(table.unused)
            alike.setdefault(columns, []).append(Path(table.file).name)
    rows = [
        ("\n".join(files[:3]) + f"\nand {len(files) - 3:,} more" * (len(files) > 3), *columns)
        for columns, files in alike.items()
    ]
    if rows:
        print_table("Columns", ("Table", "Used", "Not used"), rows)


def _role(header: str, role: str) -> str:
    return f" ({role})" if role and role != header.lower() else ""


def print_summary(summary: dict[str, Any]) -> None:
    patients, notes = summary["patients"], summary["notes"]
    whose = f"of {patients:,} patients" if patients else "whose patients are unknown"
    say(f"\nThe corpus has {notes['all']:,} notes or visits, {whose}.")
    if len(notes) > 1:
        staged = [(stratum, count) for stratum, count in notes.items() if stratum != "all"]
        neither = [(f"neither: {reason}", count) for reason, count in summary["neither"].items()]
        print_table("", ("Place in the stay", "Notes"), [*staged, *neither])
