"""The rules that several systems share, most of them ICD's."""

import re
from collections.abc import Callable

from kg.terminology.code_system import Levels

LEVEL_BY_DOT = Levels({4: "[^.]*"})
"""A category such as E11 is at level 4, and all below it at 5."""

TRAILING_X = r"\.?X+$"

_ENCOUNTER = re.compile(r", ((initial|subsequent) encounter\b.*|sequela)$")
_SIDE = re.compile(
    r"\b(left|right|bilateral|unspecified)\b"
    r"(?! (ventric|atri|heart|bundle))"  # the heart's two sides are different organs
    r"( (non-)?dominant)?( (eye|ear|side)s?\b)?"
)


def by_subcategory(system: str) -> Callable[[str, str | None], str]:
    """Return a `variant_group` that joins the codes below one subcategory of `system`: E11.2."""

    def subcategory(code: str, name: str | None) -> str:
        whole, dot, decimals = code.partition(".")
        return f"{system}:{whole}.{decimals[:1]}" if dot else f"{system}:{code[:4]}"

    return subcategory


def without_side_or_encounter(code: str, name: str) -> str:
    """Return a `variant_key`: the category, the code's length, and the name less those words."""
    words = re.findall(r"\w+", _SIDE.sub("", _ENCOUNTER.sub("", name.lower())))
    return " ".join([code[:3], str(len(code)), *words])
