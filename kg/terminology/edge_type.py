"""All that kg knows of a type of edge, as one record. Each has a file in edges/."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_RESERVED = ("type", "start", "end", "managed", "id", "rows", "rank", "outdated")
"""The other columns that a table of edges has during a load."""

# Sources' keys depend on the order of the columns, so any other property comes after these.
_FIRST = (
    *("inferred", "source", "approximate", "combination", "scenario", "choice_list"),
    *("association", "ingredient", "range", "corpus", "stratum", "count", "npmi"),
)


@dataclass(frozen=True)
class EdgeType:
    """A type of edge between concepts.

    Attributes:
        name: Its type in Neo4j, in capitals and underscores.
        properties: The type of each: str, bool, int or float. Any may be absent from an edge. A
            name has the same type in every edge type.
        hierarchical: Whether it leads to a broader concept. Such edges must form no cycle, and
            `under=` follows them.
        symmetric: Whether its direction means nothing. A pair is then stored once.
    """

    name: str
    properties: Mapping[str, type] = field(default_factory=dict)
    hierarchical: bool = False
    symmetric: bool = False


def property_types(kinds: Iterable[EdgeType]) -> dict[str, type]:
    """Return the type of each property of `kinds`, in the order of the columns of an edge table."""
    found: dict[str, type] = {}
    for kind in kinds:
        for name, declared in kind.properties.items():
            if name in _RESERVED or found.setdefault(name, declared) is not declared:
                use = f"is {found[name].__name__} elsewhere" if name in found else "is reserved"
                raise ValueError(f"{kind.name}'s property {name!r} {use}. Give it another name.")
    return {name: found[name] for name in (*_FIRST, *sorted(found))}
