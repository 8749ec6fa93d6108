"""Finds the installed fonts that a map's names need."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from matplotlib import font_manager

_USUAL = "DejaVu Sans"


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return the families that matplotlib is to try in turn, and the characters that none has."""
    lacking = {character for text in texts for character in text if character.isprintable()}
    families = []
    for family in _families():
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        font = font_manager.get_font(path)
        if drawn := {character for character in lacking if font.get_char_index(ord(character))}:
            families.append(family)
        if not (lacking := lacking - drawn):
            break
    return families, lacking


def _families() -> Iterator[str]:
    """Yield the usual one, and then all that have a regular face."""
    yield _USUAL
    manager = font_manager.fontManager
    # matplotlib lists the fonts once, and never sees those that are installed later.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # as for a font of bitmaps
            manager.addfont(path)
    upright = (font for font in manager.ttflist if font.style == font.stretch == "normal")
    normal = {font.name for font in upright if font.weight in (400, "normal")}
    # Last Resort has a box for every character.
    yield from sorted(name for name in normal if not name.startswith("Last Resort"))
