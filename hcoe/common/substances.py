"""Matches a substance's names, whatever its salt. This imports only the standard library."""

from collections.abc import Iterable

_CATIONS = frozenset(["calcium", "dipotassium", "disodium", "magnesium", "potassium", "sodium"])
_SALTS = _CATIONS | frozenset(
    """
    acetate acetonide alafenamide axetil besilate besylate bitartrate bromide carbonate chloride
    cilexetil citrate dihydrate dihydrochloride dipivoxil disoproxil etabonate etexilate fosamil
    fumarate gluconate hcl hydrobromide hydrochloride hyclate isethionate lactate maleate medoxomil
    meglumine mepesuccinate mesilate mesylate monohydrate nitrate pamoate phosphate proxetil
    succinate sulfate sulphate tartrate tosilate tosylate trihydrate tromethamine
    """.split()  # noqa: SIM905
)
"""With the esters that release the same drug."""
_IONS = _SALTS | frozenset(
    """
    aluminium aluminum ammonium barium bismuth copper ferric ferrous gallium gold iron silver
    strontium zinc
    """.split()  # noqa: SIM905
)
"""Their salts are different drugs: magnesium sulfate is not magnesium carbonate."""


def without_salt(name: str) -> str:
    """Return the name in lower case, and without its salt unless that makes it another drug.

    >>> [without_salt(name) for name in ("Levothyroxine sodium", "magnesium sulfate")]
    ['levothyroxine', 'magnesium sulfate']
    """
    whole = name.casefold().split()
    words = whole[1:] if whole and whole[0] in _CATIONS else whole[:]
    while words and words[-1].strip("()") in _SALTS:
        words.pop()
    return " ".join(whole if _IONS.issuperset(words) or words[-1] == "and" else words)


class Substances:
    """Finds the keys of the drugs that a name means, among some (key, name) pairs."""

    def __init__(self, drugs: Iterable[tuple[str, str]]) -> None:
        self._exact: dict[str, list[str]] = {}
        self._bare: dict[str, list[str]] = {}
        for key, name in drugs:
            self._exact.setdefault(" ".join(name.casefold().split()), []).append(key)
            self._bare.setdefault(without_salt(name), []).append(key)

    def called(self, name: str) -> list[str]:
        """Return those of this very name, or else of the substance alone, or else of any salt."""
        exact, bare = " ".join(name.casefold().split()), without_salt(name)
        return self._exact.get(exact) or self._exact.get(bare) or self._bare.get(bare, [])
