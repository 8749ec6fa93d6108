"""The statements in cypher/. Those at its top are for users, those in internal/ for kg."""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any

from kg.errors import KgError

_SUFFIX = ".cypher"


@cache
def statement(name: str) -> str:
    """The text of cypher/NAME.cypher."""
    return files("kg.cypher").joinpath(name + _SUFFIX).read_text(encoding="utf-8")


def shipped_queries() -> dict[str, str]:
    """The name and purpose of each query for users."""
    entries = (entry.name for entry in files("kg.cypher").iterdir())
    names = sorted(entry.removesuffix(_SUFFIX) for entry in entries if entry.endswith(_SUFFIX))
    return {name: statement(name).splitlines()[0].removeprefix("// ") for name in names}


def default_parameters(name: str) -> dict[str, Any]:
    """The values on a query's `// Defaults:` line."""
    line = re.search(r"^// Defaults: (.*)$", statement(name), re.MULTILINE)
    return json.loads(line[1]) if line else {}


def with_label(text: str, label: str | None) -> str:
    """Put `label`, quoted, in place of `SYSTEM`."""
    if label is None:
        return text
    if not re.fullmatch(r"\w+", label):
        raise KgError(f"{label!r} cannot be a system. Give its concepts ids such as MINE:1.")
    return text.replace("`SYSTEM`", f"`{label}`")
