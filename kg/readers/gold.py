"""Gold sets for `kg evaluate relations`: comorbid pairs, rated terms, and treatments."""

from bisect import bisect
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from hcoe.evaluation.gold import Gold
from kg.errors import InputError
from kg.parsing.discovery import discover
from kg.parsing.files import InputFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows

_CHAPTERS = "C00 D50 E00 F00 G00 H00 H60 I00 J00 K00 L00 M00 N00 O00 P00 Q00 R00 S00 U00 V00 Z00"
"""Where ICD-10's chapters start, after the first."""
_SYSTEMS = {"ICD10": "ICD10CM", "ICD10CM": "ICD10CM", "ICD9": "ICD9CM", "ICD9CM": "ICD9CM"}
_MODIFYING = "DM"

_COMORBID = Layout({"first": ("disease1",), "second": ("disease2",)})
_RATINGS = Layout(
    {
        "first": ("snomed_label_1", "term1"),
        "second": ("snomed_label_2", "term2"),
        "rating": ("mean_rating", "rating"),
    },
    bare_tabs=True,
)
_TREATMENTS = Layout({"disease": ("doid_id",), "drug": ("drug",), "category": ("category",)})
_DISEASES = Layout(
    {"disease": ("doid_code",), "system": ("resource",), "code": ("resource_id",)},
    text_codes=("code",),
)
_LAYOUTS = (_COMORBID, _RATINGS, _TREATMENTS, _DISEASES)
_EXPECTED = (
    "Give a table with disease1 and disease2, one with term1, term2 and rating, or "
    "PharmacotherapyDB's indications with its xrefs."
)


def read_gold(paths: Iterable[Path]) -> Gold:
    """Read the gold sets among files and folders. Each kind may be given once."""
    found: dict[Layout, Rows] = {}
    for path in paths:
        files = [(layout, file) for file in discover(path) if (layout := _layout_of(file))]
        if not files:
            raise InputError(path, None, f"it holds no gold set. {_EXPECTED}")
        for layout, file in files:
            if layout in found:
                raise file.error(None, f"{found[layout].file.label} is of the same kind. Give one.")
            found[layout] = Rows.read(file, layout, SkippedRows(file.label))
    for one, other in ((_TREATMENTS, _DISEASES), (_DISEASES, _TREATMENTS)):
        if one in found and other not in found:
            problem = "PharmacotherapyDB has two files, its indications and its xrefs. Give both."
            raise found[one].file.error(None, problem)
    comorbid = _comorbid(found[_COMORBID]) if _COMORBID in found else []
    return Gold(
        comorbid,
        {code: bisect(_CHAPTERS.split(), code) for pair in comorbid for code in pair},
        _ratings(found[_RATINGS]) if _RATINGS in found else [],
        _treatments(found[_TREATMENTS]) if _TREATMENTS in found else [],
        _diseases(found[_DISEASES]) if _DISEASES in found else {},
    )


def _layout_of(file: InputFile) -> Layout | None:
    return next((layout for layout in _LAYOUTS if layout.matches(file)), None)


def _comorbid(rows: Rows) -> list[tuple[str, str]]:
    """A disease of several categories, as in I21;I22, counts as the first."""
    ends = ("first", "second")
    rows = rows.with_columns(pl.col(ends).str.extract(r"^([^;\s]*)").str.to_uppercase())
    for end in ends:
        rows.refuse(
            ~pl.col(end).str.contains(r"^[A-Z]\d[0-9A-Z]$"),
            lambda row, end=end: f"{row[end]!r} is no ICD-10 category. Give one such as I50.",  # type: ignore[misc]
        )
    return rows.frame.select(ends).rows()


def _ratings(rows: Rows) -> list[tuple[str, str, float]]:
    number = pl.col("rating").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    rows.refuse(
        ~number.is_finite().fill_null(False),
        lambda row: f"the rating {row['rating']!r} is no number. Give one, or remove the row.",
    )
    rows.refuse((pl.col("first") == "") | (pl.col("second") == ""), "a term is missing. Give both.")
    return rows.frame.select("first", "second", number).rows()


def _treatments(rows: Rows) -> list[tuple[str, str]]:
    modifying = pl.col("category").str.to_uppercase() == _MODIFYING
    return rows.frame.filter(modifying).select("drug", "disease").rows()


def _diseases(rows: Rows) -> dict[str, list[str]]:
    """Its ICD-10 codes are the WHO's, and count where ICD-10-CM has the same."""
    system = pl.col("system").str.to_uppercase().replace_strict(_SYSTEMS, default=None)
    coded = rows.where(system.is_not_null()).try_identify("code", system).frame.drop_nulls("id")
    return dict(coded.group_by("disease").agg("id").sort("disease").iter_rows())
