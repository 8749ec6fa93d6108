"""The options for tables and annotated notes, which kg load and kg analyze share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kg.cooccurrence.corpus import Corpus


def _option(text: str, metavar: str, default: object = None) -> Any:
    shown = "" if default is None else f" [default: {default}]"
    return typer.Option(help=text + shown, metavar=metavar, show_default=False)


Format = Annotated[str | None, typer.Option(help="Read every file in this format.")]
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
