"""The graph that a set of sources gives: a pure function, blind to the order of loading."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from kg.errors import KgError
from kg.loading import joins
from kg.loading.hierarchy import inferred_groups, prefix_parents
from kg.loading.joins import IS_RANGE, IS_XREF
from kg.loading.sources import Source
from kg.loading.versioning import in_force
from kg.terminology.codes import system_called
from kg.terminology.columns import GRAPH_CONCEPTS, GRAPH_EDGES, conformed, system_of
from kg.terminology.hierarchy import hierarchy_fault
from kg.terminology.releases import release_key
from kg.terminology.statements import (
    INGREDIENT,
    MAX_EXAMPLES,
    STATED_CONCEPTS,
    STATED_EDGES,
    VOUCHED,
    Authority,
    Unused,
)

# `rank` is the position of a statement's source, best first.
_RANKED_CONCEPTS = pl.Schema({**STATED_CONCEPTS, "rank": pl.Int32()})
_RANKED_EDGES = pl.Schema({**STATED_EDGES, "outdated": pl.Boolean(), "rank": pl.Int32()})

_UPWARD = pl.col("type").is_in(["IS_A", "GROUPED_IN"])


@dataclass(frozen=True)
class Assembly:
    """`concepts` are GRAPH_CONCEPTS with `fsn`, in the order of their ids. `edges` are in none.

    `waiting` holds, by source key, the statements that give nothing: most need something which is
    not loaded.
    """

    concepts: pl.DataFrame
    edges: pl.DataFrame
    waiting: dict[str, list[Unused]]

    def systems(self) -> list[str]:
        return sorted(self.concepts.select(system_of("id").unique()).to_series())


def assemble(sources: Iterable[Source]) -> Assembly:
    ranked = _ranked(list(sources))
    stated, edges = (
        conformed(
            schema,
            (getattr(s.statements, table).with_columns(rank=n) for n, s in enumerate(ranked)),
        )
        for table, schema in (("concepts", _RANKED_CONCEPTS), ("edges", _RANKED_EDGES))
    )
    stated = stated.sort(-pl.col("authority"), "rank")
    unknown = _Unknown(stated, ranked)
    status = _status(stated)
    in_use = status.filter(~pl.col("retired"))["id"]
    edges = edges.remove(pl.col("outdated") & pl.col("start").is_in(in_use.implode()))

    edges, too_wide = joins.without_wide_ranges(edges)
    edges, without_atc = joins.with_atc_codes(edges)
    edges, without_category = joins.with_ccs_parents(edges)
    edges, xrefs = edges.remove(IS_XREF), edges.filter(IS_XREF)
    edges, unlisted = unknown.split(edges)
    mentioned = stated.filter(~unknown.concept("id"))
    # A map's or link's name for a code adds no concept by itself.
    listed = mentioned.filter(pl.col("authority") != int(Authority.MENTION))
    ids = pl.concat([listed["id"], edges["start"], edges.filter(~IS_RANGE)["end"]]).unique()
    edges, without_members = joins.with_range_members(edges, ids)
    edges, without_system, without_target = joins.with_xrefs(edges, xrefs, ids)

    parents = prefix_parents(ids)
    # A list of billable codes drops one that is split into several, which is then their parent.
    split = parents.filter(pl.col("start").is_in(in_use.implode()))["end"]
    retired = status.filter("retired", ~pl.col("id").is_in(split.implode()))["id"]
    concepts = _concepts(ids, mentioned, retired)
    waiting = {
        "a range over several categories, which is no evidence about any one code": (
            too_wide.with_columns(id="end")
        ),
        "a code that the loaded code list lacks": unlisted,
        "a range with no loaded code in it": without_members.with_columns(id="end"),
        "an xref to a system that is not loaded": without_system.with_columns(id="end"),
        "an xref to a code that no loaded file has": without_target.with_columns(id="end"),
        "an ingredient to which no loaded ndc_map gives an ATC code": without_atc.with_columns(
            id=pl.coalesce("ingredient", pl.col("start").str.strip_prefix(INGREDIENT))
        ),
        "a code that no loaded single-level CCS file ($dxref, $prref) puts in a category": (
            without_category.with_columns(id="start")
        ),
        "concepts that the loaded code list lacks": stated.filter(
            unknown.concept("id"), authority=int(Authority.NOTES)
        ).with_columns(rows=1),
    }
    assembly = Assembly(concepts, _edges(edges, stated, parents), _by_source(waiting, ranked))
    _check_spelling(assembly.systems())
    return assembly


def _check_spelling(systems: list[str]) -> None:
    """`--system local` after `--system LOCAL` would make a second system of the same codes."""
    for system in systems:
        if (twin := system_called(system, systems)) != system:
            raise KgError(
                f"The systems {twin} and {system} differ only in spelling. Give the same --system "
                "for both, or a different name."
            )


def _ranked(sources: list[Source]) -> list[Source]:
    """What is in force of each source, best first: the user's, the later, the fuller."""
    sources = sorted(sources, key=lambda s: (-len(s.statements.concepts), s.format, s.key))
    sources.sort(key=lambda s: (s.origin == "user", release_key(s.release)), reverse=True)
    return [in_force(source, sources) for source in sources]


class _Unknown:
    """The codes that no source vouches for, although their system's list is loaded."""

    def __init__(self, stated: pl.DataFrame, sources: list[Source]) -> None:
        self._vouched = stated.filter(VOUCHED)["id"].unique().implode()
        # The demo's few chapters are not the whole list, and so prove nothing about other codes.
        users = (source for source in sources if source.origin == "user")
        self._listed = sorted({system for source in users for system in source.statements.lists})

    def concept(self, column: str) -> pl.Expr:
        return ~pl.col(column).is_in(self._vouched) & system_of(column).is_in(self._listed)

    def split(self, edges: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The edges without such a code, and those with one, as `id`."""
        code = pl.when(self.concept("start")).then("start")
        edges = edges.with_columns(id=code.when(self.concept("end") & ~IS_RANGE).then("end"))
        return edges.filter(pl.col("id").is_null()).drop("id"), edges.drop_nulls("id")


def _best(stated: pl.DataFrame, column: str) -> pl.DataFrame:
    return stated.select("id", column).drop_nulls().unique("id", keep="first")


def _status(stated: pl.DataFrame) -> pl.DataFrame:
    """A code is retired if its best source says so, or its latest."""
    known = stated.select("id", "retired", "rank").drop_nulls()
    retired = pl.col("retired")
    return known.group_by("id").agg(retired.first() | retired.get(pl.col("rank").arg_min()))


def _concepts(ids: pl.Series, stated: pl.DataFrame, retired: pl.Series) -> pl.DataFrame:
    """Each property comes from the best source that has it, and the synonyms from all."""
    concepts = ids.to_frame("id")
    for column in ("name", "semantic_tag", "fsn"):
        concepts = concepts.join(_best(stated, column), on="id", how="left")
    terms = stated.select("id", "synonyms").drop_nulls().explode("synonyms").unique()
    terms = terms.join(concepts.select("id", synonyms="name"), on=["id", "synonyms"], how="anti")
    synonyms = terms.sort("synonyms").group_by("id").agg("synonyms")
    concepts = concepts.with_columns(retired=pl.col("id").is_in(retired.implode()))
    return concepts.join(synonyms, on="id", how="left").select(*GRAPH_CONCEPTS, "fsn").sort("id")


def _edges(edges: pl.DataFrame, stated: pl.DataFrame, parents: pl.DataFrame) -> pl.DataFrame:
    upward = _from_one_source(edges.filter(_UPWARD), stated)
    stated_parents = upward.filter(type="IS_A")
    if fault := hierarchy_fault(stated_parents["start"], stated_parents["end"]):
        raise KgError(f"With all its sources together, the hierarchy {fault.problem}")
    groups = inferred_groups(parents, upward.filter(type="GROUPED_IN").select("start", "end"))
    tables = [
        upward,
        edges.filter(~_UPWARD).unique(GRAPH_EDGES.names()),
        parents.with_columns(type=pl.lit("IS_A")),
        groups.with_columns(type=pl.lit("GROUPED_IN"), inferred=True),
    ]
    return conformed(GRAPH_EDGES, tables)


def _from_one_source(upward: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    """A concept's parents are those that its best source gives, and in CCS it has one."""
    trust = stated.select("rank", "authority", start="id")
    ordered = upward.join(trust, on=["start", "rank"], how="left").sort(
        "outdated", -pl.col("authority").fill_null(0), "rank", "end"
    )
    best = ordered.unique(["type", "start"], keep="first").select(
        "type", "start", "rank", only="end"
    )
    chosen = upward.join(best, on=["type", "start", "rank"])
    in_ccs = system_of("end").is_in(["CCSDX", "CCSPR"])
    return chosen.filter(~in_ccs | (pl.col("end") == pl.col("only")))


def _by_source(waiting: dict[str, pl.DataFrame], ranked: list[Source]) -> dict[str, list[Unused]]:
    unused: dict[str, list[Unused]] = {source.key: [] for source in ranked}
    examples = pl.col("id").unique().sort().head(MAX_EXAMPLES)
    for reason, table in waiting.items():
        for rank, count, ids in table.group_by("rank").agg(pl.col("rows").sum(), examples).rows():
            unused[ranked[rank].key].append(Unused(ranked[rank].name, reason, count, ids))
    return unused
