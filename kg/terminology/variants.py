"""Finds codes that are nearly the same: one injury has dozens, for each side and encounter."""

from hcoe.common.settings import LEVELS
from kg.terminology.codes import split_id
from kg.terminology.systems import code_system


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
