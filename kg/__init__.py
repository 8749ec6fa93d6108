"""Clinical code embeddings: ontologies in Neo4j, hyperbolic vectors, and questions to both.

`kg.open()` gives the graph, and `kg.Space.open()` a trained run with no database.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# This also silences a warning of torch-geometric's, and so must come before any import of that.
from hcoe.errors import Error

if TYPE_CHECKING:
    from kg.api.fetching import fetch
    from kg.api.graph import Graph, open
    from kg.api.offline import train
    from kg.readers.patients.records import read_records
    from kg.runs.space import Space

__all__ = ["Error", "Graph", "Space", "fetch", "open", "read_records", "train"]

# Each name is imported when it is first used, so that `import kg` and the command start at once.
_HOMES = {
    "Graph": "kg.api.graph",
    "Space": "kg.runs.space",
    "fetch": "kg.api.fetching",
    "open": "kg.api.graph",
    "read_records": "kg.readers.patients.records",
    "train": "kg.api.offline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"kg has no {name!r}. It has {', '.join(__all__)}.")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
