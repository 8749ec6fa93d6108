"""Statements that give edges only together with those of another source."""

from collections import defaultdict

import polars as pl

from kg.terminology.codes import concept_id, split_id
from kg.terminology.columns import system_of
from kg.terminology.ranges import CodeRange
from kg.terminology.statements import HAS_ATC, IN_CCS_GROUP, INGREDIENT, WIDE_RANGE, XREF

IS_RANGE = pl.col("range").is_not_null()
IS_XREF = pl.col("association") == XREF
OF_INGREDIENT = pl.col("start").str.starts_with(INGREDIENT)


def without_wide_ranges(edges: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`edges` less the links to a range over several categories, and those links."""
    return edges.remove(WIDE_RANGE), edges.filter(WIDE_RANGE)


def with_atc_codes(edges: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`edges` with each link of an ingredient given to its ATC codes, and those that have none."""
    codes = edges.filter(type=HAS_ATC).select("start", atc="end").unique()
    links = edges.filter(OF_INGREDIENT, type="INDICATED_FOR")
    joined = links.join(codes, on="start").with_columns(start="atc").drop("atc")
    return pl.concat([edges.filter(~OF_INGREDIENT), joined]), links.join(
        codes, on="start", how="anti"
    )


def with_ccs_parents(edges: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`edges` with each ICD-9 code's group given to its category, and the codes that have none."""
    categories = edges.filter(type="GROUPED_IN").select("start", category="end").unique()
    members = edges.filter(type=IN_CCS_GROUP)
    parents = (
        members.join(categories, on="start")
        .with_columns(start="category", type=pl.lit("IS_A"))
        .drop("category")
        .unique()
    )
    others = edges.filter(pl.col("type") != IN_CCS_GROUP)
    return pl.concat([others, parents]), members.join(categories, on="start", how="anti")


def with_xrefs(
    edges: pl.DataFrame, xrefs: pl.DataFrame, ids: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """`edges` with the xrefs to one of `ids`, the xrefs to other systems, and the rest.

    An xref adds no concept: it gives no name, and its code may be mistyped or long withdrawn.
    """
    systems = ids.to_frame("id").select(system_of("id").unique()).to_series()
    known, loaded = pl.col("end").is_in(ids.implode()), system_of("end").is_in(systems.implode())
    others = xrefs.remove(known)
    return pl.concat([edges, xrefs.filter(known)]), others.remove(loaded), others.filter(loaded)


def with_range_members(edges: pl.DataFrame, ids: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`edges` with each range as the topmost of `ids` in it, and those whose range has none.

    A link that a source gives both by itself and in a range is kept as given by itself.
    """
    ranges = edges.filter(IS_RANGE)
    if ranges.is_empty():
        return edges, ranges
    members = _members(ranges["end"].unique(), ids)
    expanded = ranges.join(members, on="end").with_columns(end="member").drop("member")
    is_link = pl.col("type") == "INDICATED_FOR"
    links = pl.concat([edges.filter(is_link, ~IS_RANGE), expanded.sort("range")])
    links = links.unique(["start", "end", "source", "ingredient"], keep="first")
    return pl.concat([edges.filter(~is_link), links]), ranges.join(members, on="end", how="anti")


def _members(ranges: pl.Series, ids: pl.Series) -> pl.DataFrame:
    """Each range lies within one category."""
    by_category: dict[str, list[str]] = defaultdict(list)
    for identifier in ids.filter(ids.str.starts_with("ICD")):
        by_category[identifier.partition(".")[0]].append(split_id(identifier)[1])
    rows = []
    for end in ranges:
        system, text = split_id(end)
        span = CodeRange(system, *text.split("-"))
        top = span.top_codes(by_category[concept_id(system, span.first.partition(".")[0])])
        rows += [(end, concept_id(system, code)) for code in top]
    return pl.DataFrame(rows, {"end": pl.String, "member": pl.String}, orient="row")
