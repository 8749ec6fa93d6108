"""Spares a command's process the work that only a long-lived program needs."""

import gc
import sys
from importlib import import_module

_NEW_OBJECTS_PER_COLLECTION = 50_000

_SEND_NO_ARRAYS = {"browse", "query", "related", "runs", "show", "status"}


def collect_seldom() -> None:
    """Look for garbage less often. Imports make many objects, and no garbage."""
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)


def keep_imports() -> None:
    """Never look for garbage among what has been imported so far, not even at exit.

    Call it before a command's own imports: torch's reports leaks at exit if it is not collected.
    """
    gc.freeze()


def import_driver(command: str) -> None:
    """Import Neo4j's driver, without the optional libraries whose values `command` never sends.

    The driver imports all that are installed, which takes longer than the rest of a query.
    """
    unused = {"pandas", "pyarrow"} | ({"numpy"} if command in _SEND_NO_ARRAYS else set())
    hidden = unused - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None fails an import
    try:
        import_module("neo4j")
    finally:
        for name in hidden:
            del sys.modules[name]
