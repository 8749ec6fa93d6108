"""A table of codes and names, with their parents if it has a hierarchy."""

from dataclasses import replace

import polars as pl

from kg.codes import PREFIX_HIERARCHIES, SYSTEMS, ZERO_PADDED, concept_id
from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.layout import Layout
from kg.readers.rows import Ledger, Row, Rows
from kg.readers.spelling import FROM_A_SPREADSHEET
from kg.readers.table import NULLS
from kg.statements import Authority

MAX_CODE_LENGTH = 200

_CODE = ("code", "concept_code")
_NAME = ("name", "label", "concept_name", "description", "term", "title")
_PARENT = ("parent", "parent_code", "parent_id", "parents")
_SYNONYMS = ("synonyms", "synonym")
_SEVERAL = "|"

# A table of `id` and `name` alone is as likely to list people, so `id` needs a parent column.
HIERARCHY = Layout(
    required={"code": (*_CODE, "id"), "name": _NAME, "parent": _PARENT},
    optional={"synonyms": _SYNONYMS},
    whole_codes=("code", "parent"),
    literal=True,
)
NAMES = Layout(
    required={"code": _CODE, "name": _NAME},
    optional={"parent": _PARENT, "synonyms": _SYNONYMS},
    whole_codes=("code",),
    literal=True,
)

# Codes with a word of their name. A table that has several of a system's is of that system.
_LANDMARKS = {
    "ICD9CM": {"001": "cholera", "002": "typhoid", "250": "diabetes", "428": "heart failure"},
    "ICD9PROC": {
        "00.0": "ultrasound",
        "01.0": "puncture",
        "47.0": "appendectomy",
        "74": "cesarean",
    },
}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_FROM_A_NUMBER = (
    rf"(?i)^(\d\d?-{_MONTH}|{_MONTH}-\d\d|\d\d?/\d\d?/\d{{2,4}}|\d\d\.\d\d\.(19|20)\d\d"
    r"|(19|20)\d\d-[01]\d-[0-3]\d( 00:00:00)?|\d([.,]\d+)?e\+\d+)$"
)


def matches(file: InputFile) -> bool:
    return HIERARCHY.matches(file) or NAMES.matches(file)


def system_of_table(file: InputFile, given: str | None) -> str | None:
    """The user's own system if one is given, else the one that the content shows, else `given`."""
    if (given and given not in SYSTEMS) or HIERARCHY.matches(file):
        return given
    rows = Rows.read(file, NAMES, Ledger(file.label))
    for system, landmarks in _LANDMARKS.items():
        words = {concept_id(system, code): word for code, word in landmarks.items()}
        word = pl.col("id").replace_strict(words, default=None)
        named = pl.col("name").str.to_lowercase().str.contains(word, literal=True)
        if rows.try_identify("code", system).where(named)["id"].n_unique() > 1:
            return system
    return given


def read(file: InputFile, system: str | None = None) -> Reading:
    system = system_of_table(file, system)
    if system is None:
        raise file.error(None, "nothing says which system its codes are of. Give --system NAME.")
    layout = HIERARCHY if HIERARCHY.matches(file) else NAMES
    if system in ZERO_PADDED:
        layout = replace(layout, text_codes=("code", "parent"))
    found = Collector(file)
    rows = found.table(layout).skip(pl.col("code") == "", "no code", "name")
    rows = rows.distinct("code", "name", "parent", "synonyms")
    stray = (pl.col("name") + pl.col("parent") == "") & (pl.col("name") != "").any()
    parents = _one_each(rows, "parent", "above")["above"].implode()
    rows = rows.skip(stray & ~pl.col("code").is_in(parents), "no name, parent or child")
    own = system not in SYSTEMS
    rows = _own_ids(rows, system) if own else rows.identify("code", system)
    found.concepts(rows, Authority.OFFICIAL if own else Authority.SECOND_HAND)
    found.synonyms(_one_each(rows, "synonyms", "term").where(~pl.col("term").is_in(NULLS)))
    if system not in PREFIX_HIERARCHIES:
        edges = _with_parent_ids(rows, system)
        edges.check_hierarchy("id", "parent_id")
        found.edges(edges, "IS_A", "id", "parent_id")
    return found.finish(system) if own else found.finish()


def _own_ids(rows: Rows, system: str) -> Rows:
    """The user's codes are kept as they are written, so only damage can be recognised."""
    code = pl.col("code")
    rows = rows.with_columns(_unprefixed(code, system))
    rows.refuse(
        code.str.contains(_FROM_A_NUMBER),
        lambda row: f"the code {row['code']!r} reads as a date or a number. {FROM_A_SPREADSHEET}",
    )
    rows.refuse(
        code.str.contains(r"[|\p{C}]") | (code.str.len_chars() > MAX_CODE_LENGTH),
        lambda row: (
            f"{row['code'][:60]!r} cannot be a code. Use up to {MAX_CODE_LENGTH} printable "
            f"characters, and no {_SEVERAL!r}."
        ),
    )
    return rows.with_columns(id=f"{system}:" + code)


def _unprefixed(cell: pl.Expr, system: str) -> pl.Expr:
    guarded = cell.str.replace(r"""^="(.+)"$|^'(.+?)'?$""", "${1}${2}")
    return guarded.str.replace(f"(?i)^{system}:(.)", "${1}")


def _one_each(rows: Rows, column: str, into: str) -> Rows:
    """A row for each of the values in a cell."""
    frame = rows.frame.with_columns(pl.col(column).str.split(_SEVERAL).alias(into)).explode(into)
    split = replace(rows, frame=frame).with_columns(pl.col(into).str.strip_chars())
    return split.where(pl.col(into) != "")


def _with_parent_ids(rows: Rows, system: str) -> Rows:
    edges = _one_each(rows, "parent", "above")
    if system in SYSTEMS:
        return edges.where(~pl.col("above").is_in(NULLS)).identify("above", system, "parent_id")

    def loosely(code: pl.Expr) -> pl.Expr:
        """Case and dots are ignored, but for a dot that may be a number's."""
        undotted = code.str.to_uppercase().str.replace_all(".", "", literal=True)
        return pl.when(code.str.contains(r"^\pL")).then(undotted).otherwise(code)

    def found(key: pl.Expr, known: pl.DataFrame) -> pl.Expr:
        single = known.filter(pl.col("key").is_unique())
        return key.replace_strict(single["key"], single["id"], default=None, return_dtype=pl.String)

    codes = rows.frame.select("id", key="code").unique()
    above = _unprefixed(pl.col("above"), system)
    parent = pl.coalesce(
        found(above, codes),
        found(loosely(above), codes.with_columns(key=loosely(pl.col("key")))),
        # pandas writes a column of whole numbers that has gaps as 1.0, 2.0.
        found(
            above.str.strip_suffix(".0"), codes.filter(pl.col("key").str.contains(r"^\d+$").all())
        ),
    )
    edges = edges.with_columns(parent_id=parent)
    missing = pl.col("parent_id").is_null()
    edges = edges.where(~(missing & pl.col("above").is_in([*NULLS, "-"])))
    edges.refuse(missing, _unknown_parent)
    return edges


def _unknown_parent(row: Row) -> str:
    problem = f"the parent {row['above'][:60]!r} is not among the table's codes."
    remedy = f"Add its row, or leave the cell empty. Join several parents with {_SEVERAL!r}."
    return f"{problem} {remedy} {FROM_A_SPREADSHEET if row['above'][0].isdigit() else ''}".strip()
