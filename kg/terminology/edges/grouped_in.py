"""From a code to its group. It is `inferred` if the grouper lists only the code's relatives."""

from kg.terminology.edge_type import EdgeType

GROUPED_IN = EdgeType("GROUPED_IN", {"inferred": bool}, hierarchical=True)
