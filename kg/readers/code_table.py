"""A table of codes and names, with their parents if it has a hierarchy."""

import re
from dataclasses import replace

import polars as pl

from kg.codes import PREFIX_HIERARCHIES, SYSTEMS, ZERO_PADDED, concept_id
from kg.readers import icd9, own_codes
from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.layout import Layout
from kg.readers.rows import Ledger, Rows
from kg.readers.table import NULLS
from kg.statements import Authority

_CODE = ("code", "concept_code")
_NAME = ("name", "label", "concept_name", "term", "title", "description")
_PARENT = ("parent_code", "parent_id", "parent", "parents")
_SYNONYMS = ("synonyms", "synonym")

# A table of `id` and `name` alone is as likely to list people, so `id` needs a parent column.
HIERARCHY = Layout(
    required={"code": (*_CODE, "id"), "name": _NAME, "parent": _PARENT},
    optional={"synonyms": _SYNONYMS, "key": ("id",)},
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
        "36.1": "bypass",
        "51.2": "cholecystectomy",
        "47.0": "appendectomy",
        "01.0": "puncture",
    },
}


def matches(file: InputFile) -> bool:
    return HIERARCHY.matches(file) or NAMES.matches(file)


def may_be_annotations(file: InputFile) -> bool:
    """Without parents, any further column may be a note's id, and the names pieces of its text."""
    header = NAMES.header(file)
    return not HIERARCHY.matches(file) and len([*filter(None, header.cells)]) > len(header.names)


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
    given, system = system, system_of_table(file, system)
    if system is None:
        raise file.error(None, "nothing says which system its codes are of. Give --system NAME.")
    icd9.check_name(file, {system} & {given})
    layout = HIERARCHY if HIERARCHY.matches(file) else NAMES
    if system in ZERO_PADDED:
        layout = replace(layout, text_codes=("code", "parent"))
    _check_parent_columns(file, layout)
    found = Collector(file)
    rows = found.table(layout).skip(pl.col("code") == "", "no code", "name")
    rows = rows.distinct("code", "name", "parent", "synonyms")
    stray = (pl.col("name") + pl.col("parent") == "") & (pl.col("name") != "").any()
    parents = own_codes.one_each(rows, "parent", "above")["above"].implode()
    rows = rows.skip(stray & ~pl.col("code").is_in(parents), "no name, parent or child")
    own = system not in SYSTEMS
    rows = own_codes.with_ids(rows, system) if own else rows.identify("code", system)
    found.concepts(rows, Authority.OFFICIAL if own else Authority.SECOND_HAND)
    found.synonyms(own_codes.one_each(rows, "synonyms", "term").where(~pl.col("term").is_in(NULLS)))
    if system not in PREFIX_HIERARCHIES:
        edges = own_codes.one_each(rows, "parent", "above")
        if own:
            edges = own_codes.with_parent_ids(edges, rows, system, layout.header(file).names)
        else:
            edges = edges.where(~pl.col("above").is_in(NULLS))
            edges = edges.identify("above", system, "parent_id")
        edges.check_hierarchy("id", "parent_id")
        found.edges(edges, "IS_A", "id", "parent_id")
    return found.finish(system) if own else found.finish()


def _check_parent_columns(file: InputFile, layout: Layout) -> None:
    """Parents in a column that is not read would be lost without a word."""
    header = layout.header(file)
    suspect = r"parent(code|id)?\d+" if "parent" in header.names else r".*parent.*|broader.*|isa"
    if column := next((cell for cell in header.cells if re.fullmatch(suspect, cell)), None):
        raise file.error(
            header.line,
            f"the column {column!r} seems to hold parents. Put their codes in one column called "
            f"'parent', with {own_codes.SEVERAL!r} between several, or give it another name.",
        )
