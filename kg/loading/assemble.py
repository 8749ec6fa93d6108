"""The graph that a set of sources gives: a pure function, blind to the order of loading."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from kg.codes import concept_id, split_id
from kg.loading.hierarchy import inferred_groups, prefix_parents
from kg.loading.sources import Source
from kg.ranges import CodeRange
from kg.readers.formats import ANNOTATIONS
from kg.statements import (
    GRAPH_EDGES,
    MAX_EXAMPLES,
    STATED_CONCEPTS,
    STATED_EDGES,
    Authority,
    Unused,
)

_IS_RANGE = pl.col("range").is_not_null()


@dataclass(frozen=True)
class Assembly:
    """`waiting` holds, by source key, the statements that need a code which no source lists."""

    concepts: pl.DataFrame
    edges: pl.DataFrame
    waiting: dict[str, list[Unused]]


def assemble(sources: Iterable[Source]) -> Assembly:
    # Between equal authorities the fuller source wins, as code lists grow with each release.
    ordered = sorted(sources, key=lambda s: (-len(s.statements.concepts), s.format, s.key))
    stated = pl.concat([STATED_CONCEPTS.to_frame(), *(s.statements.concepts for s in ordered)])
    vouched = stated.filter(pl.col("authority") > int(Authority.MENTION))["id"]
    # The demo's few chapters are not the whole list, and so prove nothing about other codes.
    listed = {s.statements.lists for s in ordered if s.statements.lists and s.origin == "user"}
    usable = _Usable(vouched, listed)

    edges = pl.concat([STATED_EDGES.to_frame(), *(s.statements.edges for s in ordered)])
    edges = edges.filter(usable.edge)
    concepts = _concepts(stated.filter(usable.concept("id")), edges)
    members = _range_members(edges.filter(_IS_RANGE)["end"].unique(), concepts["id"])
    edges = _one_parent_each(_expand_ranges(edges, members))
    edges = pl.concat([edges, *_derived_edges(concepts, edges)], how="diagonal_relaxed")
    waiting = {source.key: _waiting(source, usable, members) for source in ordered}
    return Assembly(concepts, edges.unique().sort(GRAPH_EDGES.names()), waiting)


class _Usable:
    """A code is used if a source vouches for it, or if its system's list is not loaded to say."""

    def __init__(self, vouched: pl.Series, listed_systems: set[str]) -> None:
        self._vouched, self._listed = vouched.implode(), sorted(listed_systems)
        self.edge = self.concept("start") & (_IS_RANGE | self.concept("end"))

    def concept(self, column: str) -> pl.Expr:
        system = pl.col(column).str.split(":").list.first()
        return pl.col(column).is_in(self._vouched) | ~system.is_in(self._listed)


def _concepts(stated: pl.DataFrame, edges: pl.DataFrame) -> pl.DataFrame:
    """Every concept that is stated or at the end of an edge, with its best name."""
    names = (
        stated.drop_nulls("name")
        .sort("authority", descending=True, maintain_order=True)
        .unique("id", keep="first")
    )
    ids = pl.concat([stated["id"], edges["start"], edges.filter(~_IS_RANGE)["end"]]).unique()
    return ids.to_frame("id").join(names, on="id", how="left").select("id", "name").sort("id")


def _range_members(ranges: pl.Series, ids: pl.Series) -> pl.DataFrame:
    """Pairs of a range, as `end`, and a topmost known code in it."""
    codes: dict[str, list[str]] = {}
    for system, code in map(split_id, ids):
        codes.setdefault(system, []).append(code)
    rows = []
    for end in ranges:
        system, text = split_id(end)
        top = CodeRange(system, *text.split("-")).top_codes(codes.get(system, []))
        rows += [(end, concept_id(system, code)) for code in top]
    return pl.DataFrame(rows, {"end": pl.String, "member": pl.String}, orient="row")


def _expand_ranges(edges: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """A link that a source gives both by itself and in a range is kept as given by itself."""
    expanded = edges.filter(_IS_RANGE).join(members, on="end").with_columns(end="member")
    plain = edges.filter(~_IS_RANGE)
    together = pl.concat([plain.drop("rows"), expanded.drop("rows", "member").sort("range")])
    return together.unique(pl.exclude("range"), keep="first", maintain_order=True)


def _one_parent_each(edges: pl.DataFrame) -> pl.DataFrame:
    """Where two CCS files disagree, the first in order has its way."""
    in_ccs = pl.col("type").is_in(["GROUPED_IN", "IS_A"]) & pl.col("end").str.starts_with("CCS")
    return pl.concat([edges.filter(in_ccs).unique("start", keep="first"), edges.filter(~in_ccs)])


def _derived_edges(concepts: pl.DataFrame, edges: pl.DataFrame) -> list[pl.DataFrame]:
    parents = prefix_parents(set(concepts["id"]))
    listed = dict(edges.filter(type="GROUPED_IN").select("start", "end").iter_rows())
    groups = inferred_groups(parents, listed)
    return [_edges("IS_A", parents), _edges("GROUPED_IN", groups).with_columns(inferred=True)]


def _edges(kind: str, ends: Mapping[str, str]) -> pl.DataFrame:
    columns = {"type": [kind] * len(ends), "start": list(ends), "end": list(ends.values())}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def _waiting(source: Source, usable: _Usable, members: pl.DataFrame) -> list[Unused]:
    edges, concepts = source.statements.edges, source.statements.concepts
    unknown = pl.when(usable.concept("start")).then("end").otherwise("start")
    unit = "pairs with" if source.format == ANNOTATIONS else "names"
    empty = usable.edge & _IS_RANGE & ~pl.col("end").is_in(members["end"].implode())
    groups = {
        f"{unit} a code that the loaded code list lacks": edges.filter(~usable.edge).select(
            "rows", id=unknown
        ),
        "concepts that the loaded code list lacks": concepts.filter(
            ~usable.concept("id")
        ).with_columns(rows=1),
        "a range with no loaded code in it": edges.filter(empty).select("rows", id="end"),
    }
    return [
        Unused(
            source.name,
            reason,
            int(table["rows"].sum()),
            table["id"].unique().sort().head(MAX_EXAMPLES).to_list(),
        )
        for reason, table in groups.items()
        if not table.is_empty()
    ]
