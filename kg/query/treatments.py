"""The drugs of a diagnosis and the diagnoses of a drug that loaded links support.

Nearness alone is no evidence here: a drug is also near what it causes. So every row has a link,
of the drug or of its class, and none is the opposite of what the drug treats.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from hcoe.common.opposites import Poles, are_opposed, is_harm, poles_of, sides_named, sides_taken
from kg.query.evidence import RECORDED
from kg.query.ingredients import ingredients_of
from kg.query.lookup import Concept, find
from kg.store.connection import Graph, Rows
from kg.terminology.codes import split_id
from kg.terminology.paths import category_of

OF_CLASS = "link of its class"

_PLACES = {
    "own": "",
    "below": ", to {code} below it",
    "above": ", to {code} above it",
    "mapped": ", to {id}, which it maps to",
}
_CLASSMATE = 0.5  # the weight of a classmate's link in telling a drug's side


@dataclass(frozen=True)
class Supported:
    """The `evidence` and its detail by id, and the ids left out as `opposed`."""

    evidence: dict[str, tuple[str, str]] = field(default_factory=dict)
    opposed: set[str] = field(default_factory=set)


def diagnoses_of(graph: Graph, drugs: list[str]) -> Supported:
    """Find the diagnoses of a substance, or those of each ingredient of an RxNorm drug."""
    if not (ingredients := ingredients_of(graph, drugs)):
        return _of_substance(graph, drugs)
    found = Supported()
    # ATC's codes go first, since their classes tell which of two opposites the drug treats.
    for row in ingredients:
        part = _of_substance(graph, row["atc"] or [row["id"]])
        whose = "" if row["id"] in drugs else f", for {row['name']}"
        for key, (kind, detail) in part.evidence.items():
            if key not in found.evidence or (found.evidence[key][0], kind) == (OF_CLASS, RECORDED):
                found.evidence[key] = kind, detail + whose
        found.opposed.update(part.opposed)
    found.opposed.difference_update(found.evidence)
    return found


def _of_substance(graph: Graph, drugs: list[str]) -> Supported:
    """Find the diagnoses of a substance's codes, and those of half their linked classmates."""
    links, found = _class_links(graph, drugs), Supported()
    sides, rows = _sides(graph, drugs, links), [row for own in links.values() for row in own]
    sizes = {group: len({row["drug"] for row in own}) for group, own in links.items()}
    by_diagnosis = defaultdict(list)
    for row in rows:
        by_diagnosis[row["id"]].append(row)
    for key, linked in by_diagnosis.items():
        own = [row for row in linked if row["drug"].startswith(tuple(drugs))]
        poles = _poles(linked[0])
        # A substance may treat one end by one of its codes, and the other end by another.
        is_treated = any(poles.items() & side.items() for side in sides.values())
        if not is_treated and any(are_opposed(side, poles) for side in sides.values()):
            found.opposed.update([key] if own else [])
        elif own:
            sources = ", ".join(sorted({row["source"] or "a source" for row in own}))
            members = len({row["drug"] for row in own} - set(drugs))
            of_class = f", for {members} of its drugs" if members else ""
            found.evidence[key] = RECORDED, sources + of_class
        elif not is_harm(linked[0]["name"]):
            for group, among in sizes.items():
                having = len({row["drug"] for row in linked if row["class"] == group})
                if 2 * having >= among:
                    detail = f"{having} of the {among} linked drugs in {split_id(group)[1]}"
                    found.evidence.setdefault(key, (OF_CLASS, detail))
    return found


def drugs_of(graph: Graph, diagnosis: Concept) -> Supported:
    """Find the drugs that are linked to a diagnosis, or else to a like relative or counterpart."""
    above = find(graph, [diagnosis.id.partition(".")[0]])
    own = poles_of([diagnosis.name, *(category.name for category in above)])

    def holds(row: dict[str, Any]) -> bool:
        """A drug for diabetes is none for its hypoglycaemia, nor the reverse."""
        if row["place"] == "own":
            return True
        if are_opposed(own, poles := _poles(row)) or is_harm(row["name"]):
            return False
        return row["place"] == "below" or (
            own.items() <= poles.items() and not is_harm(diagnosis.name)
        )

    rows = list(filter(holds, graph.read("internal/links_near", id=diagnosis.id)))
    rows = [row for row in rows if row["place"] != "mapped"] or rows
    codes = {row["drug"]: row["atc"] or [row["drug"]] for row in rows if _poles(row)}
    polar, found = sorted({code for own in codes.values() for code in own}), Supported()
    sides = _sides(graph, polar, _class_links(graph, polar)) if polar else {}
    for row in rows:
        own_codes = codes.get(row["drug"], [row["drug"]])
        if all(are_opposed(sides.get(code, {}), _poles(row)) for code in own_codes):
            found.opposed.add(row["drug"])
        else:
            to = _PLACES[row["place"]].format(id=row["id"], code=split_id(row["id"])[1])
            found.evidence.setdefault(row["drug"], (RECORDED, (row["source"] or "a source") + to))
    found.opposed.difference_update(found.evidence)
    return found


def translated(graph: Graph, found: Supported, system: str) -> Supported:
    """Carry what is supported into a system that no link has, such as PheCodes or a formulary."""
    evidence: dict[str, tuple[str, str]] = {}
    rows = graph.read("internal/translations", ids=list(found.evidence), system=system)
    for row in sorted(rows, key=lambda row: found.evidence[row["id"]][0] != RECORDED):
        kind, detail = found.evidence[row["id"]]
        evidence.setdefault(row["target"], (kind, f"{detail}, through {row['id']}"))
    return Supported(evidence)


def _class_of(drug: str) -> str:
    return category_of(drug) or drug


def _class_links(graph: Graph, drugs: list[str]) -> dict[str, Rows]:
    """Return the links below each drug's class, or below the drug if the graph lacks that class."""
    links = defaultdict(list)
    known = {one.id for one in find(graph, sorted(set(map(_class_of, drugs))))}
    tops = known.union(drug for drug in drugs if _class_of(drug) not in known)
    for row in graph.read("internal/class_links", ids=sorted(tops)):
        links[row["class"]].append(row)
    return links


def _poles(link: dict[str, Any]) -> Poles:
    return poles_of([link["name"], link["category"]])


def _sides(graph: Graph, drugs: list[str], links: dict[str, Rows]) -> dict[str, Poles]:
    """Tell what each drug treats, by its and its classmates' links, and by its classes' names."""
    found, polar = {}, {top: list(filter(_poles, rows)) for top, rows in links.items()}
    for drug in drugs:
        found[drug] = sides_taken(
            ((r["drug"], category_of(r["id"])), _poles(r), 1 if r["drug"] == drug else _CLASSMATE)
            for r in polar.get(_class_of(drug), polar.get(drug, []))
        )
    for row in graph.read("internal/sibling_names", ids=drugs):
        found[row["id"]] |= sides_named(row["name"], row["siblings"])
    return found
