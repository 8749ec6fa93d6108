"""From a code to one that means the same in another system, or is a part of that meaning."""

from kg.terminology.edge_type import EdgeType

MAPS_TO = EdgeType(
    "MAPS_TO",
    {
        "source": str,
        "approximate": bool,
        "combination": bool,
        "scenario": int,
        "choice_list": int,
        "association": str,
    },
)
