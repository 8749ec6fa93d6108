"""Counts for a concept that the records do not have under its own code.

Records in ICD-9 have 428 for I50, and records in SNOMED CT have only what lies below a broad term.
Every count here is that of one stored edge, and its row says between which two concepts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from kg.common.limits import MAX_K
from kg.query.lookup import find
from kg.store.connection import Graph, Rows
from kg.terminology.codes import split_id
from kg.terminology.paths import category_of
from kg.terminology.systems import code_system

_SPARE = 3  # rows asked for each one wanted, since several may have one counterpart


def recorded_as(graph: Graph, ids: list[str], corpus: str | None = None) -> dict[str, str]:
    """Map each id to the recorded concept that stands for it. A rare code has its category's."""

    def stand_ins(keys: Iterable[str]) -> dict[str, str]:
        rows = graph.read("internal/recorded_as", ids=sorted(set(keys)), corpus=corpus)
        return {row["id"]: row["recorded"] for row in rows}

    categories = {key: category_of(key) or key for key in ids}
    found = stand_ins([*ids, *categories.values()])
    # A category stands for a category, if most of its notes lead back to that one.
    wider: dict[str, dict[str, str]] = defaultdict(dict)
    for key, recorded in found.items():
        if category_of(key) == key and (above := category_of(recorded)) and above != recorded:
            wider[split_id(key)[0]][key] = above
    for system, own in wider.items():
        counted = [key for key, recorded in stand_ins(own.values()).items() if key == recorded]
        back = counterparts(graph, counted, system)
        found |= {key: above for key, above in own.items() if back.get(above) == key}
    return {key: one for key in ids if (one := found.get(key) or found.get(categories[key]))}


def counterparts(graph: Graph, ids: list[str], system: str) -> dict[str, str]:
    """Map each id to its one target in `system`, or else to the category with most of its notes."""
    weights: dict[str, Counter[str]] = defaultdict(Counter)
    for row in graph.read("internal/counterparts", ids=ids, system=system):
        weights[row["id"]][row["target"]] = row["weight"]
    found = {}
    for key, targets in weights.items():
        categories: Counter[str] = Counter()
        for target, weight in targets.items():
            categories[category_of(target) or target] += weight
        is_code = len(targets) == 1 and category_of(key) != key
        found[key] = (targets if is_code else categories).most_common(1)[0][0]
    return found


def companions(graph: Graph, key: str, k: int, system: str | None, corpus: str | None) -> Rows:
    """List the `k` strongest partners of the concept, or of the one that stands for it.

    They are put into `system`, or into the concept's own if it was counted in another. A row
    that is not of the two concepts themselves has `counted_as`, with the two that it is of.
    """
    if rows := graph.read("cooccurring", id=key, k=k, system=system, corpus=corpus):
        return rows
    if not (recorded := recorded_as(graph, [key], corpus).get(key)):
        return []
    rows = graph.read(
        "cooccurring", id=recorded, k=min(MAX_K, _SPARE * k + 20), system=None, corpus=corpus
    )
    own, wanted = split_id(key)[0], system
    if not wanted and own != split_id(recorded)[0] and code_system(own).path_grouper:
        wanted = own
    others = [row["id"] for row in rows if wanted not in (None, split_id(row["id"])[0])]
    targets = counterparts(graph, others, wanted) if wanted else {}
    known = {one.id: one for one in find(graph, sorted(set(targets.values())))}
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for row in rows:
        row["counted_as"] = f"{recorded} with {row['id']}"
        if target := known.get(targets.get(row["id"], "")):
            row |= {"id": target.id, "name": target.name, "retired": target.retired}
        if row["id"] != key and system in (None, split_id(row["id"])[0]):
            found.setdefault((row["id"], row["corpus"]), row)
    return list(found.values())[:k]


def counts_with(graph: Graph, key: str, others: list[str]) -> dict[str, dict[str, Any]]:
    """Give each of `others` that has one its edge with the concept, or that of their categories."""
    recorded = recorded_as(graph, [key, *others])
    if key not in recorded:
        return {}
    ends = {one: [own, category_of(own) or own] for one, own in recorded.items()}
    theirs = sorted({end for one in others for end in ends.get(one, ())})
    edges = graph.read("internal/pairs_between", ids=ends[key], others=theirs)
    by_pair = {(row["one"], row["other"]): row for row in reversed(edges)}
    found: dict[str, dict[str, Any]] = {}
    for one in filter(ends.__contains__, others):
        for pair in zip(ends[key], ends[one], strict=True):
            if pair in by_pair:
                found.setdefault(one, by_pair[pair])
    return found
