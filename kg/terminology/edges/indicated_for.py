"""From a drug to a diagnosis. The source may name just its `ingredient`, or a `range`."""

from kg.terminology.edge_type import EdgeType

INDICATED_FOR = EdgeType("INDICATED_FOR", {"source": str, "ingredient": str, "range": str})
