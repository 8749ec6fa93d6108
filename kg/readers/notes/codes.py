"""From an annotation's code cell to concept ids."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from kg.parsing.rows import Rows
from kg.readers.vocabularies.own_codes import FROM_A_NUMBER, MAX_CODE_LENGTH, unprefixed
from kg.terminology.code_cells import ERROR_CELL, FROM_A_SPREADSHEET, is_placeholder, joined_codes
from kg.terminology.codes import can_name_own_system, system_called
from kg.terminology.systems import SYSTEMS

NO_CODE = ["NOMAP", "NO_CODE", "NODX"]

_SYSTEMS_BY_ADDRESS = {
    "snomed.info/sct": "SNOMED",
    "hl7.org/fhir/sid/icd-10-cm": "ICD10CM",
    "hl7.org/fhir/sid/icd-10": "ICD10",
    "www.nlm.nih.gov/research/umls/rxnorm": "RxNorm",
    "loinc.org": "LOINC",
    "www.ada.org/cdt": "CDT",
    "hl7.org/fhir/sid/icd-9-cm": "ICD9CM",
    "www.cms.gov/Medicare/Coding/ICD10": "ICD10PCS",
    "www.whocc.no/atc": "ATC",
    "hl7.org/fhir/sid/cvx": "CVX",
    "hl7.org/fhir/sid/ndc": "NDC",
    "www.ama-assn.org/go/cpt": "CPT4",
}
_OTHER_SYSTEMS = (*_SYSTEMS_BY_ADDRESS.values(), "HCPCS", "UMLS")
_CELL = ("code", "system")


def concepts_of(rows: Rows, default: str | None, named: Collection[str] = ()) -> pl.DataFrame:
    """For each distinct `code` and `system`, a row for each `concept` that the cell names.

    The system is that of the code's prefix, else that in the `system` column, else the default.
    `concept` is null where the annotators found no code. `composite` cells name several.
    `named` are further systems that the user has given.
    """
    own = default is not None and default not in SYSTEMS
    cells = rows.frame.select("line", *_CELL).unique(_CELL, keep="first", maintain_order=True)
    # A user's own code may hold a plus sign or a colon.
    parts = pl.col("code").str.split("\n") if own else joined_codes(pl.col("code"))
    cells = cells.with_columns(part=parts).with_columns(composite=pl.col("part").list.len() > 1)
    codes = replace(rows, frame=cells.explode("part", empty_as_null=True))
    part = pl.col("part")
    # Outside kg's systems, 0 or UNK may be a code like any other.
    built_in = default in SYSTEMS or default is None
    lacking = is_placeholder(part) & (built_in | ~part.str.contains(r"\w"))
    uncoded = (lacking | part.str.to_uppercase().is_in(NO_CODE)).fill_null(True)
    coded = _identified(_with_systems(codes.where(~uncoded), default, own, named))
    together = pl.concat([*coded, codes.where(uncoded).frame], how="diagonal")
    return together.select(*_CELL, "concept", "composite")


def _with_systems(codes: Rows, default: str | None, own: bool, named: Collection[str]) -> Rows:
    prefix = pl.col("part").str.extract(r"^([^:]+):")
    if own:
        prefixes = codes.frame.select(prefix.unique().drop_nulls()).to_series()
        prefix = pl.when(prefix.is_in([text for text in prefixes if system_called(text)])).then(
            prefix
        )
    codes = codes.with_columns(
        stated=pl.coalesce(prefix, "system"),
        part=pl.when(prefix.is_null()).then("part").otherwise(_after_prefix(pl.col("part"))),
    )
    called = {text: _system(text, default) for text in codes["stated"].unique()}
    system = pl.col("stated").replace_strict(called, default=None, return_dtype=pl.String)
    codes.refuse(
        system.is_null() & (pl.col("stated") == ""),
        "nothing says which system the code is of. Give --system, such as SNOMED.",
    )
    unknown = "the code's system is unknown. Write it as in SNOMED:44054006."
    codes.refuse(system.is_null(), unknown)
    codes = codes.with_columns(of=system)
    # A column called `system` may as well hold organ systems.
    strange = ~pl.col("of").is_in([*SYSTEMS, *_OTHER_SYSTEMS, *named, default or ""]) & (
        default is not None
    )
    codes.refuse(
        strange & (pl.col("stated") == pl.col("system")),
        f"the system cell names neither {default} nor another known system. Rename the column if "
        "it means something else, or write the system before the code, as in HP:0001250.",
    )
    # Text such as "Plan: rest" has a colon too.
    spaced = ~pl.col("of").is_in([*SYSTEMS, default or ""]) & pl.col("code").str.contains(r":\s")
    codes.refuse(spaced, unknown)
    return codes


def _after_prefix(code: pl.Expr) -> pl.Expr:
    return code.str.replace(r"^[^:]+:\s*", "")


def _system(text: str, default: str | None) -> str | None:
    if not text:
        return default
    known = system_called(text, [*_OTHER_SYSTEMS, *filter(None, [default])])
    addressed = _SYSTEMS_BY_ADDRESS.get(text.partition("://")[2])
    return known or addressed or (text if can_name_own_system(text) else None)


def _identified(codes: Rows) -> list[pl.DataFrame]:
    built_in = pl.col("of").is_in(list(SYSTEMS))
    # pandas writes a column that has gaps as floats, which are exact up to 15 digits.
    whole = pl.col("part").str.replace(r"^(\d{6,15})\.0$", "${1}")
    codes = codes.with_columns(part=pl.when(of="SNOMED").then(whole).otherwise("part"))
    frames = [codes.where(built_in).identify("part", pl.col("of"), "concept").frame]
    for system in codes.where(~built_in)["of"].unique():
        own, part = codes.where(pl.col("of") == system), pl.col("part")
        own.refuse(
            part.str.contains(FROM_A_NUMBER) | part.str.contains(ERROR_CELL),
            f"the code reads as a date, a number or an error. {FROM_A_SPREADSHEET}",
        )
        own.refuse(
            part.str.contains(r"[|\p{C}]|^$") | (part.str.len_chars() > MAX_CODE_LENGTH),
            f"the code cell cannot be a code. Use 1 to {MAX_CODE_LENGTH} printable characters, "
            "and no '|'.",
        )
        frames.append(own.frame.with_columns(concept=f"{system}:" + unprefixed(part, system)))
    return frames
