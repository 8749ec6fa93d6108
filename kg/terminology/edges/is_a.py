"""From a concept to its parent."""

from kg.terminology.edge_type import EdgeType

IS_A = EdgeType("IS_A", hierarchical=True)
