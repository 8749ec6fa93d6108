"""Finds codes that are nearly the same: one injury has dozens, for each side and encounter."""

from collections.abc import Iterable
from typing import Any

from hcoe.common.settings import LEVELS
from kg.terminology.codes import split_id
from kg.terminology.systems import code_system

Row = dict[str, Any]


def variant_key(identifier: str, name: str | None) -> str:
    """Return what the concept shares with its variants, or else its id."""
    system, code = split_id(identifier)
    rule = code_system(system).variant_key
    return f"{system} {rule(code, name)}" if rule and name else identifier


def variant_group(identifier: str, name: str | None) -> str:
    """Return what the concept shares with those that are held out with it, or else its id."""
    system, code = split_id(identifier)
    rules = code_system(system)
    if rules.variant_group is None or (rules.level and rules.level(code) < LEVELS):
        return identifier
    return rules.variant_group(code, name)


def fold_variants(rows: Iterable[Row], origins: Iterable[tuple[str, str | None]] = ()) -> list[Row]:
    """Keep the first of each set of variants among ranked rows, with the number of `variants`.

    The variants of `origins`, which are (id, name) pairs, are left out.
    """
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(variant_key(row["id"], row["name"]), []).append(row)
    own = {variant_key(*origin) for origin in origins}
    return [same[0] | {"variants": len(same) - 1} for key, same in groups.items() if key not in own]
