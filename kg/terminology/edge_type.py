"""All that kg knows of a type of edge, as one record. Each has a file in edges/."""

from collections.abc import Mapping
from dataclasses import dataclass, field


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
