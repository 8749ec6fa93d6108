"""Ranges of ICD codes, such as L00-L08 and 680-686.99."""

from collections.abc import Iterable
from dataclasses import dataclass

from kg.terminology.codes import official_code
from kg.terminology.systems import SYSTEMS

DASHES = "-\N{EN DASH}"

# The tabular list puts these categories after the given one, not where the alphabet would.
_LISTED_AFTER = {
    "C4A": "C43",
    "C7A": "C75",
    "C7B": "C75",
    "D3A": "D36",
    "I1A": "I16",
    "I5A": "I52",
    "J4A": "J44",
    "M1A": "M08",
    "Z3A": "Z36",
}
# The official block J40-J4A also holds J45 and J47, which are listed after J4A.
_BLOCK_ENDS = {("J40", "J4A"): "J47"}


def _position(code: str) -> str:
    """Return text that sorts as the tabular list does, and starts with that of each ancestor."""
    category, _, rest = code.partition(".")
    if category in _LISTED_AFTER:
        return f"{_LISTED_AFTER[category]}{category[-1]}{rest}"
    return f"{category}.{rest}"


@dataclass(frozen=True)
class CodeRange:
    """The codes from `first` to `last`, with the descendants of both."""

    system: str
    first: str
    last: str

    @classmethod
    def parse(cls, system: str, text: str) -> "CodeRange | None":
        """Read a range, or return None if an end is malformed or the ends are reversed."""
        left, _, right = text.replace(DASHES[1], "-").partition("-")
        first, last = official_code(system, left), official_code(system, right)
        if first is None or last is None:
            return None
        found = cls(system, first, last)
        low, high = found._bounds()
        return found if low <= high or low.startswith(high) else None

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"

    def top_codes(self, codes: Iterable[str]) -> list[str]:
        """Return the topmost of the `codes` that lie wholly in the range."""
        low, high = self._bounds()
        top: list[str] = []
        nearby = (code for code in codes if low[0] <= code[0] <= high[0])
        for position, code in sorted((_position(code), code) for code in nearby):
            before_end = position < high and not high.startswith(position)
            inside = position >= low and (before_end or position.startswith(high))
            if inside and not (top and code.startswith(top[-1])):
                top.append(code)
        return top

    def _bounds(self) -> tuple[str, str]:
        low = _position(self.first)
        high = _position(_BLOCK_ENDS.get((self.first, self.last), self.last))
        if SYSTEMS[self.system].padded_ranges:
            return low.rstrip("0"), high.rstrip("9")
        return low, high
