"""Between two concepts that share notes or visits of a corpus."""

from kg.terminology.edge_type import EdgeType

CO_OCCURS_WITH = EdgeType(
    "CO_OCCURS_WITH", {"corpus": str, "stratum": str, "count": int, "npmi": float}, symmetric=True
)
