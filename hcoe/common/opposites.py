"""Tells opposite conditions apart by their English names. This imports only the standard library.

An encoder finds hyperthyroidism and hypothyroidism alike, and ICD lists them side by side. But a
drug for one causes or worsens the other.
"""

import re
from collections.abc import Hashable, Iterable
from functools import lru_cache

Poles = dict[str, int]
"""For each axis, such as "thyro", 1 for too much and −1 for too little."""

_MAJORITY = 3
"""A drug takes a side if that has at least this many times the other's weight."""

_PREFIXED = re.compile(r"\b(?:(hyper|tachy)|hypo|brady)-?([a-z]{5})")
_AGAINST = re.compile(r"\banti-?([a-z]{5})")
_STEROIDS = re.compile(r"\b(corticosteroid|glucocorticoid|mineralocorticoid)s\b")
_BESIDE_THE_POINT = re.compile(r"^tests for .*|\bexcl.*")
_SPELLINGS = (("aem", "em"), ("pnoe", "pne"), ("rrhoe", "rrhe"), ("leuco", "leuko"))
_NAMED = {
    "thyro": ("thyrotoxic", "myxo?edema"),
    "glyce": ("diabetes(?! insipidus)", "hyperinsulin"),
    "cardi": ("fibrillation|flutter", "atrioventricular block|sick sinus"),
    "somni": ("narcolep", "insomnia"),
    "acid": ("acidosis", "alkalosis"),
    "bowel": ("diarrhea", "constipation"),
    "clotting": ("thrombos[ie]s|thrombophilia", "hemophilia|coagulation defect"),
    "cortisol": ("cushing", "adrenocortical insufficiency|addison"),
    "iron": ("hemochromatosis|iron overload", "iron deficiency"),
    "neutrophils": ("leukocytosis", "leukopenia|neutropenia|agranulocytosis"),
    "platelets": ("thrombocyt(osis|hemia)", "thrombocytopeni"),
    "urine": ("urinary incontinence|overactive bladder", "retention of urine|urinary retention"),
    "weight": ("obesity|overweight", "underweight|cachexia|anorexia"),
}
"""Too much and too little, where the words have no such prefix."""
_ANY_NAMED = re.compile("|".join(pattern for pair in _NAMED.values() for pattern in pair))
_LOCAL = re.compile(r"\b(pulmonary|ocular|portal|intracranial|venous)( \w+)? hyp(er|o)tensi")
"""These say nothing of the blood pressure that drugs raise or lower."""
_DENIED = re.compile(r"\b(without|not|non)\b[^,;]*?(?=\bwith\b|[,;]|$)")
_HARM = re.compile(
    r"poisoning|adverse effect|underdosing|toxic effect|drug[- ](or chemical[- ])?induced"
    r"|(due to|induced by|caused by) (other )?(drug|medica)|iatrogenic"
)


def poles_of(names: Iterable[str | None]) -> Poles:
    """Find a condition's poles in its own name, and then in its ancestors', the nearest first.

    >>> poles_of(["Toxic multinodular goiter", "Thyrotoxicosis [hyperthyroidism]"])
    {'thyro': 1}
    >>> poles_of(["Type 2 diabetes mellitus with hypoglycemia without coma"])
    {'glyce': -1}
    """
    found: Poles = {}
    for name in names:
        found = _own_poles(name or "") | found
    return {axis: side for axis, side in found.items() if side}


@lru_cache(maxsize=2**14)  # a class of drugs has the same diagnoses many times over
def _own_poles(name: str) -> Poles:
    """A name that has both ends of an axis gets 0 on it. A prefix says more than a named word."""
    text = name.lower()
    for british, american in _SPELLINGS:
        text = text.replace(british, american)
    if not (_PREFIXED.search(text) or _ANY_NAMED.search(text)):
        return {}
    text = _LOCAL.sub("", _DENIED.sub("", text))
    named = {
        axis: bool(re.search(high, text)) - bool(re.search(low, text))
        for axis, (high, low) in _NAMED.items()
        if re.search(f"{high}|{low}", text)
    }
    sides = {(stem, 1 if high else -1) for high, stem in _PREFIXED.findall(text)}
    return named | {stem: 0 if (stem, -side) in sides else side for stem, side in sorted(sides)}


def sides_taken(treated: Iterable[tuple[Hashable, Poles, float]]) -> Poles:
    """Return the poles that a drug treats, given each indication's category, poles and weight.

    Sources that were mined from text also link a drug to its side effects, so the majority decides.
    A category has one vote, however many of its codes are linked.
    """
    votes: dict[tuple[Hashable, tuple[str, int]], float] = {}
    for category, poles, weight in treated:
        for pole in poles.items():
            votes[category, pole] = max(weight, votes.get((category, pole), 0))
    weights: dict[tuple[str, int], float] = {}
    for (_, pole), weight in votes.items():
        weights[pole] = weights.get(pole, 0) + weight
    return {
        axis: side
        for (axis, side), weight in weights.items()
        if weight >= _MAJORITY * weights.get((axis, -side), 0)
    }


def sides_named(name: str, siblings: Iterable[str]) -> Poles:
    """Return what a class of drugs treats, if its name tells.

    It does in "drugs for constipation", for steroids, and as thyroid does beside antithyroid.

    >>> sides_named("Thyroid preparations", ["Antithyroid preparations", "Iodine therapy"])
    {'thyro': -1}
    """
    own, others = _BESIDE_THE_POINT.sub("", name.lower()), " ".join(siblings).lower()
    stated = poles_of([re.sub(r"\banti-?", "", own)])
    stated |= {"cortisol": -1} if _STEROIDS.search(own) else {}
    return stated | {
        stem: side
        for side, against, plain in ((1, own, others), (-1, others, own))
        for stem in _AGAINST.findall(against)
        if re.search(rf"(?<![a-z-]){stem}", plain)
    }


def are_opposed(one: Poles, other: Poles) -> bool:
    return any(other.get(axis) == -side for axis, side in one.items())


def is_harm(name: str | None) -> bool:
    """Tell whether a diagnosis is one that drugs cause. No guess may offer a drug for it."""
    return bool(_HARM.search((name or "").lower()))
