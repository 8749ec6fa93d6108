"""A cohort's codes in the graph, and the part of the graph that the methods train on."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import polars as pl
from torch_geometric.data import HeteroData

from hcoe.common.arrays import Integers
from hcoe.common.settings import LEVELS, MASKED
from kg.evaluation.patients.zeros import check_zeros
from kg.export.pyg import from_network
from kg.suggestions.ancestor_index import AncestorIndex
from kg.terminology.codes import coded_ancestors, split_id
from kg.terminology.paths import Paths, has_levels
from kg.terminology.systems import UNTRAINED_SYSTEMS

MATCHES = ("exact", "ancestor", "name", "none")
"""The graph has the code; or an ancestor; or the download names it; or nothing is known of it."""

_ATC_CLASS = len("ATC:A10BA")


@dataclass(frozen=True)
class Vocabulary:
    """For each of the cohort's `codes`: its `match`; its `line`, which is itself and then its
    ancestors, the nearest first; and its CCS category or ATC class as its `group`.

    `data` is the graph to train on, and `known` has the ids of the whole one.
    """

    codes: pl.DataFrame
    data: HeteroData
    known: list[str]

    def rows_in(self, index: dict[str, int]) -> Integers:
        """For each code, the row of the first of its line that `index` has, or MASKED."""
        lines = self.codes["line"].to_list()
        return np.array([index.get(_first_in(line, index) or "", MASKED) for line in lines])


def place_codes(network: Any, codes: pl.DataFrame) -> Vocabulary:
    """`codes` has an `id` and the download's `name`. Co-occurrence edges are left out, since they
    may have been counted from the very patients that are held out.
    """
    check_zeros(network, codes["id"])
    edges = [(facts["type"], start, end) for start, end, facts in network.edges(data=True)]
    upward = [edge for edge in edges if edge[0] in ("IS_A", "GROUPED_IN")]
    groups = {start: end for kind, start, end in upward if kind == "GROUPED_IN"}
    named = {key for key, facts in network.nodes(data=True) if facts["name"]}
    anchors = [_first_in([key, *coded_ancestors(key)], network) or key for key in codes["id"]]
    lines = [
        list(dict.fromkeys([key, *line]))
        for key, line in zip(codes["id"], AncestorIndex(anchors, upward).lines, strict=True)
    ]
    names = codes["name"].to_list()
    matches = [_match(line, name, named) for line, name in zip(lines, names, strict=True)]
    inner = _inner_concepts(named, upward)
    part = _without_cooccurrence(network, inner.union(*lines))
    for key, name, match in zip(codes["id"], names, matches, strict=True):
        if match == "name":
            part.add_node(key, system=split_id(key)[0], name=name, synonyms=[], retired=False)
    grouped = [key[:_ATC_CLASS] if key.startswith("ATC:") else None for key in codes["id"]]
    placed = codes.with_columns(
        match=pl.Series(matches),
        line=pl.Series(lines),
        group=pl.Series(list(map(groups.get, anchors, grouped)), dtype=pl.String),
    )
    return Vocabulary(placed, from_network(part), list(network))


def _first_in(line: list[str], known: Container[str]) -> str | None:
    return next((key for key in line if key in known), None)


def _match(line: list[str], name: str | None, named: set[str]) -> str:
    if line[0] in named:
        return "exact"
    return "ancestor" if named.intersection(line) else "name" if name else "none"


def _inner_concepts(named: set[str], upward: list[tuple[str, str, str]]) -> set[str]:
    """All of ICD's categories, CCS and ATC's classes: from them a recipe learns to read names."""
    paths = Paths(())
    inner = [
        key
        for key in named
        if has_levels(key) and split_id(key)[0] not in UNTRAINED_SYSTEMS
        if paths.level(key) < LEVELS
    ]
    return set().union(*AncestorIndex(inner, upward).lines)


def _without_cooccurrence(network: Any, keys: set[str]) -> Any:
    part: Any = nx.MultiDiGraph()
    part.add_nodes_from((key, facts) for key, facts in network.nodes(data=True) if key in keys)
    part.add_edges_from(
        (start, end, properties)
        for start, end, properties in network.edges(part, data=True)
        if end in keys and properties["type"] != "CO_OCCURS_WITH"
    )
    return part


def coverage(vocabulary: Vocabulary, uses: Integers) -> dict[str, dict[str, dict[str, int]]]:
    """For each kind, by MATCHES: its distinct `codes`, and their `uses` in visits."""
    table = vocabulary.codes.with_columns(uses=uses, codes=1)
    return {
        kind: {
            column: {match: int(own.filter(match=match)[column].sum()) for match in MATCHES}
            for column in ("codes", "uses")
        }
        for (kind,), own in table.group_by("kind")
    }
