"""From a retired concept to its successor. `association` says how certain that is."""

from kg.terminology.edge_type import EdgeType

REPLACED_BY = EdgeType("REPLACED_BY", {"association": str})
