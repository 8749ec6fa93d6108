"""From a few seed codes to a code set for review, with the reason for each member."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from kg.common.limits import MAX_K
from kg.errors import KgError
from kg.query.lookup import Concept, find, loaded_system, successors_of
from kg.query.related import nearest, warn_of
from kg.store.connection import Graph
from kg.store.search_aids import LISTED
from kg.store.state import one_run, read_state
from kg.terminology.codes import split_id
from kg.terminology.systems import PATH_GROUPERS

NEIGHBOURS = 10
MAX_SEEDS = 1000

_GUESS = "a model's guess"
_STALE_GUESS = f"{_GUESS}, by vectors that are out of date"
_PHECODES = ("PHECODE", "PHECODEX")
_ICD = frozenset({"ICD10", *PATH_GROUPERS})
_GROUPS = frozenset({*_PHECODES, *PATH_GROUPERS.values()})
"""The systems whose concepts stand for sets of other systems' codes."""


@dataclass(frozen=True)
class Member:
    """`via` is the member that this one follows from, and `detail` says how."""

    id: str
    name: str | None
    reason: Literal["seed", "descendant", "mapped", "neighbour"]
    via: str | None = None
    detail: str = ""
    distance: float | None = None
    retired: bool = False


def expand(
    graph: Graph, seeds: Sequence[Concept], k: int = NEIGHBOURS, systems: Sequence[str] = ()
) -> list[Member]:
    """Each concept once, under the surest reason. `k` is the number of neighbours for each seed.

    Maps are followed for one step only: there and back again would bring in a whole PheCode.
    """
    if not 0 <= k <= MAX_K:
        raise KgError(f"-k is {k}. Give 0 to {MAX_K}.")
    if len(seeds) > MAX_SEEDS:
        raise KgError(f"There are {len(seeds):,} seeds. Give up to {MAX_SEEDS:,}.")
    read_state(graph).require_loaded()
    kept = {loaded_system(graph, system) for system in systems}
    members = {seed.id: Member(seed.id, seed.name, "seed", retired=seed.retired) for seed in seeds}
    for seed in seeds:
        for member in _descendants(graph, seed):
            members.setdefault(member.id, member)
    later = successors_of(graph, [seed.id for seed in seeds if seed.retired])
    heirs = find(graph, sorted(set(later.values()) - members.keys()))
    for heir in heirs:  # a retired seed stands for what has replaced it
        via = min(old for old, new in later.items() if new == heir.id)
        detail = "its successor: replaced by"
        members.setdefault(heir.id, Member(heir.id, heir.name, "mapped", via, detail))
        for member in _descendants(graph, heir):
            members.setdefault(member.id, member)
    seeds = [*seeds, *heirs]
    for member in (*_mapped(graph, list(members)), *_inherited(graph, seeds)):
        members.setdefault(member.id, member)
    found = [*members.values(), *(_neighbours(graph, seeds, members, k, kept) if k else [])]
    return [m for m in found if not kept or m.reason == "seed" or split_id(m.id)[0] in kept]


def _descendants(graph: Graph, seed: Concept) -> Iterator[Member]:
    for row in graph.read("descendants", id=seed.id):
        yield Member(row["id"], row["name"], "descendant", seed.id, retired=bool(row["retired"]))


def _mapped(graph: Graph, ids: list[str]) -> Iterator[Member]:
    """With the codes that are newer than a map, such as N18.31 below the mapped N18.3."""
    rows = graph.read("internal/mapped", ids=ids)
    for row in rows:
        yield Member(row["id"], row["name"], "mapped", row["via"], _how(row), None, row["retired"])
    maps = {(row["id"], split_id(row["via"])[0]) for row in rows if row["type"] == "MAPS_TO"}
    icd = [
        {"id": key, "system": system} for key, system in sorted(maps) if split_id(key)[0] in _ICD
    ]
    for row in graph.read("internal/unmapped_below", rows=icd):
        yield Member(**row, reason="mapped", detail="not in the map, but below a code that is")


def _inherited(graph: Graph, seeds: Sequence[Concept]) -> Iterator[Member]:
    """For a seed that is newer than a map, such as N18.31, the maps of N18.3 above it.

    Only PheCodes and other ICDs: what SNOMED CT maps to a category is wider than a code in it.
    """
    icd = [seed.id for seed in seeds if split_id(seed.id)[0] in _ICD]
    gaps = graph.read("internal/mapped_above", ids=icd, systems=[*_ICD, *_PHECODES])
    maps = defaultdict(list)
    for row in graph.read("internal/mapped", ids=list({gap["ancestor"] for gap in gaps})):
        if row["type"] == "MAPS_TO":
            maps[row["via"], split_id(row["id"])[0]].append(row)
    for gap in gaps:
        for row in maps[gap["ancestor"], gap["system"]]:
            how = f"the map lacks the seed, and has {gap['ancestor']} above it: {_how(row)}"
            yield Member(row["id"], row["name"], "mapped", gap["id"], how, None, row["retired"])


def _how(row: dict[str, Any]) -> str:
    if row["type"] == "REPLACED_BY":
        return f"{'its successor' if row['outgoing'] else 'its predecessor'}: {row['association']}"
    remarks = {
        f"{'its target' if row['outgoing'] else 'maps to it'} in {row['source'] or 'a map'}": True,
        "a group that may hold other codes too": split_id(row["id"])[0] in _PHECODES,
        "approximate": row["approximate"],
        "only together with another code": row["combination"],
    }
    return "; ".join(text for text, holds in remarks.items() if holds)


def _neighbours(
    graph: Graph, seeds: Sequence[Concept], members: dict[str, Member], k: int, kept: set[str]
) -> list[Member]:
    """A seed's ancestors are near it, but are nothing that the hierarchy misses."""
    above = graph.read("internal/ancestry", ids=[seed.id for seed in seeds])
    known = members.keys() | {row["end"] for row in above}
    best: dict[str, Member] = {}
    origins, searched = [seed for seed in seeds if seed.run], set()
    with one_run(graph, "Or give -k 0, to do without neighbours.") as run:
        for seed in origins:
            searched |= (systems := kept or _systems_of(seed, members))
            for system in sorted(systems & set(run["systems"])):
                for row in _beyond(graph, seed, system, known, k):
                    detail = _STALE_GUESS if row.pop("stale", False) else _GUESS
                    found = Member(**row, reason="neighbour", via=seed.id, detail=detail)
                    best[found.id] = min(found, best.get(found.id, found), key=_nearness)
        searched.update(split_id(seed.id)[0] for seed in seeds if seed.name and not seed.run)
        warn_of(graph, origins, [{"id": key} for key in best], *searched)
    return sorted(best.values(), key=_nearness)


def _nearness(member: Member) -> tuple[float, str]:
    return member.distance or 0, member.id


def _systems_of(seed: Concept, members: dict[str, Member]) -> set[str]:
    """The seed's own system, or for a CCS category or a PheCode those of the codes in it."""
    if (own := split_id(seed.id)[0]) not in _GROUPS:
        return {own}
    inside = {seed.id} | {key for key, member in members.items() if member.via == seed.id}
    codes = (key for key, member in members.items() if member.via in inside)
    return {split_id(key)[0] for key in codes} - _GROUPS


def _beyond(
    graph: Graph, seed: Concept, system: str, known: set[str], k: int
) -> list[dict[str, Any]]:
    """The `k` nearest that are not `known`, as far as the MAX_K nearest have them."""
    asked = LISTED
    while True:
        rows = nearest(graph, [seed], asked, system)
        new = [row for row in rows if row["id"] not in known]
        if len(new) >= k or len(rows) < asked or asked == MAX_K:
            return new[:k]
        asked = min(MAX_K, 6 * asked)
