"""Between two categories, such as I50 and N18, whose codes share notes or visits of a corpus."""

from kg.terminology.edge_type import EdgeType

CATEGORY_CO_OCCURS_WITH = EdgeType(
    "CATEGORY_CO_OCCURS_WITH", {"corpus": str, "count": int, "npmi": float}, symmetric=True
)
