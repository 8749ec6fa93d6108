"""What to tell the user of a file that is in no known format."""

import re

from kg.parsing.files import InputFile
from kg.parsing.layout import candidates, has_column
from kg.readers import formats

FOR_ANNOTATIONS = (
    "A table of them needs a document column, such as note_id, and a code column, such as code, "
    "or else several columns of codes, such as dx1 and dx2. Name others with --document-column "
    "and --code-column."
)
_FOR_TABLES = (
    "A list of codes needs columns code and name: say which they are with --code-column and "
    "--name-column, and any parents' with --parent-column. Drug links need atc and an ICD code: "
    "--drug-column and --code-column. For annotated notes or coded visits, give --corpus NAME."
)
_COLUMNS_SHOWN = 12


def hint(file: InputFile) -> str:
    if file.head and not file.head[0].endswith("\n") and len(file.head[0]) > 2**15:
        return "Its first line is longer than any header: check that its line ends are not lost."
    if file.path.suffix.lower() in (".xls", ".ods", ".numbers"):
        return "Save it as xlsx or CSV."
    lacking = [name for name in file.choices.columns.values() if not has_column(file, name)]
    mistyped = f"It has no column {lacking[0]!r}." if lacking else ""
    return " ".join(
        filter(None, [mistyped, columns_of(file), *formats.near_misses(file), _FOR_TABLES])
    )


def columns_of(file: InputFile) -> str:
    """Nothing if the likeliest header may be a row, which could be a patient's."""
    header = max(candidates(file), key=lambda row: len([*filter(None, row.cells)]))
    titles = [title for title in header.titles if title]
    if len(titles) < 2 or not all(re.fullmatch(r"[^\W\d]{2}[\w ()/#-]{0,40}", t) for t in titles):
        return ""
    more = f" and {len(titles) - _COLUMNS_SHOWN} more" * (len(titles) > _COLUMNS_SHOWN)
    return f"Its columns are {', '.join(titles[:_COLUMNS_SHOWN])}{more}."
