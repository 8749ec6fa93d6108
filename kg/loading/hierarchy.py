"""The edges that follow from the codes themselves."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from kg.codes import PREFIX_HIERARCHIES, prefixes, split_id


def prefix_parents(ids: set[str]) -> dict[str, str]:
    """Each code's parent: the longest other code that it starts with."""
    parents = {}
    for identifier in ids:
        if split_id(identifier)[0] in PREFIX_HIERARCHIES:
            parent = next((prefix for prefix in prefixes(identifier) if prefix in ids), None)
            if parent:
                parents[identifier] = parent
    return parents


def inferred_groups(parents: Mapping[str, str], listed: Mapping[str, str]) -> dict[str, str]:
    """CCS categories for codes that CCS does not list.

    A code gets the category on which its listed descendants all agree. With no listed
    descendants it gets that of its nearest listed ancestor. There is no majority vote: E11
    has none, since E11.9 is in 49 and E11.21 in 50.
    """
    below: dict[str, set[str]] = defaultdict(set)
    for code, category in listed.items():
        for ancestor in _ancestors(code, parents):
            below[ancestor].add(category)
    groups = {code: min(found) for code, found in below.items() if len(found) == 1}
    for code in parents.keys() - below.keys():
        if nearest := next((a for a in _ancestors(code, parents) if a in listed), None):
            groups[code] = listed[nearest]
    return {code: category for code, category in groups.items() if code not in listed}


def _ancestors(code: str, parents: Mapping[str, str]) -> Iterator[str]:
    while code in parents:
        code = parents[code]
        yield code
