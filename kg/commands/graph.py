"""The graph as the commands open it."""

from typing import Any

import typer

from kg.api.graph import Graph
from kg.api.session import Columns, Rows


class CommandGraph(Graph[Rows]):
    """Its tables are lists of dicts, since importing polars would make a query a third slower."""

    def _table(self, rows: Rows, columns: Columns) -> Rows:
        return rows


def arguments(context: typer.Context, *others: str) -> dict[str, Any]:
    """Return the options that the user gave, as the facade's arguments, but for `others`."""
    given = {k: v for k, v in context.params.items() if v is not None and v not in ((), [])}
    return {key: _plain(value) for key, value in given.items() if key not in ("as_json", *others)}


def _plain(value: Any) -> Any:
    """Typer has a repeated choice as enums."""
    return (
        [getattr(item, "value", item) for item in value]
        if isinstance(value, tuple | list)
        else value
    )
