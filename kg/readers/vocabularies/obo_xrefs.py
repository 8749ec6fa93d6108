"""An OBO term's cross-references to other systems, as maps."""

from dataclasses import replace

import polars as pl

from kg.parsing.rows import Rows
from kg.readers.vocabularies.collector import Collector
from kg.terminology.codes import can_name_own_system, system_called
from kg.terminology.ranges import DASHES
from kg.terminology.statements import XREF

_CODED = ("ATC", "ICD10", "ICD10CM", "ICD10PCS", "ICD9CM", "ICD9PROC", "SNOMED")
_EDITION = r"_(19|20)\d\d(_\d\d?){0,2}$"  # as in SNOMEDCT_US_2023_03_01


def state_xrefs(found: Collector, values: Rows) -> None:
    """`values` are the `tag` and `value` of terms' `xref` and `property_value` lines.

    An xref may be to something broader, narrower or merely related. So it is `approximate`, unless
    the file says that the two are the same.
    """
    value = pl.col("value")
    exact = values.frame.filter(tag="property_value").select(
        pl.format("{} {}", "id", value.str.extract(r'(?:skos:|#)exactMatch\s+"?([^\s"]+)'))
    )
    rows = values.where(pl.col("tag") == "xref").with_columns(xref=value.str.extract(r"^(\S+)"))
    same = pl.format("{} {}", "id", "xref").is_in(exact.to_series().implode())
    rows = _with_targets(rows.with_columns(same=same | value.str.contains(r':equivalentTo"')))
    rows = rows.skip(pl.col("id") == pl.col("target"), "an xref of a term to itself", "xref")
    rows = rows.with_columns(pl.col("same").any().over("id", "target")).distinct("id", "target")
    flags = {"approximate": ~pl.col("same"), "combination": pl.lit(False)}
    found.edges(rows, "MAPS_TO", "id", "target", source=found.name, association=XREF, **flags)


def _with_targets(rows: Rows) -> Rows:
    """`target` is the id that the code has in kg, whether or not its system is loaded."""
    parts = pl.col("xref").str.extract_groups(r"^(?P<prefix>[^:]+):(?P<code>[^/].*)$")
    rows = rows.with_columns(parts.struct.unnest())
    rows = rows.with_columns(pl.col("prefix").str.replace(_EDITION, ""))
    systems = {prefix: _system(prefix) for prefix in rows["prefix"].drop_nulls().unique()}
    system = pl.col("prefix").replace_strict(systems, default=None, return_dtype=pl.String)
    rows = rows.with_columns(system=system)
    rows = rows.skip(
        pl.col("system").is_null(), "an xref with no prefix that can name a system", "xref"
    )

    coded = pl.col("system").is_in(_CODED)
    is_range = coded & pl.col("code").str.contains(rf"\w[{DASHES}]\w")
    rows = rows.skip(is_range, "an xref to a range of codes", "xref")
    own = rows.where(~coded).frame.with_columns(target=pl.format("{}:{}", "system", "code"))
    rows = rows.where(coded).try_identify("code", pl.col("system"), "target")
    rows = rows.skip(pl.col("target").is_null(), "an xref to a malformed code", "xref")
    return replace(rows, frame=pl.concat([rows.frame.drop("code_system"), own]))


def _system(prefix: str) -> str | None:
    if (system := system_called(prefix)) in _CODED:
        return system
    return prefix if can_name_own_system(prefix) else None
