"""Conversion of a table in memory to polars."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Protocol

import numpy as np
import polars as pl

from kg.errors import KgError


class _Columns(Protocol):
    """A pandas DataFrame, described without importing pandas."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


Table = pl.DataFrame | pl.LazyFrame | Mapping[str, Any] | _Columns
"""A polars or pandas DataFrame, or a dict of columns."""


def as_polars(table: Table, columns: Collection[str] | None = None) -> pl.DataFrame:
    """Convert a table to polars, keeping only those of `columns` that it has, if they are given.

    In a pandas table or a dict, NaN, NaT and NA become null, and a named index becomes a column.
    `pl.from_pandas` is not used because it needs pyarrow for text.
    """
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        names = [name for name in table.collect_schema() if columns is None or name in columns]
        return table.lazy().select(pl.selectors.by_name(names)).collect()
    if not hasattr(table, "items"):
        raise KgError(
            f"A {type(table).__name__} is no table. Give a DataFrame or a dict of columns."
        )
    pairs = [(str(name), values) for name, values in (*_named_index(table), *table.items())]
    try:
        return pl.DataFrame(
            [_series(*pair) for pair in pairs if columns is None or pair[0] in columns]
        )
    except (pl.exceptions.ShapeError, pl.exceptions.DuplicateError) as error:
        raise KgError(
            "The table cannot be read. Give columns of equal length, each with a name of its own."
        ) from error


def _named_index(table: Any) -> list[tuple[str, Any]]:
    levels = getattr(getattr(table, "index", None), "names", ())
    return [(n, table.index.get_level_values(n)) for n in levels if n and n not in table]


def _series(name: str, column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        return column.alias(name)
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind in "biuf":
        return pl.Series(name, np.asarray(column), nan_to_null=True)
    if isinstance(column, str) or not hasattr(column, "__iter__"):
        raise KgError(f"The column {name!r} is one value. Give a list, with a value for each row.")
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    values = [value if type(value) is str else _plain(value) for value in column]
    kinds = set(map(type, values))
    if list in kinds:
        kinds |= {type(item) for value in values if type(value) is list for item in value}
    try:
        # As text, 1.10 among codes would silently be "1.1".
        if str in kinds and kinds & {int, float}:
            raise TypeError
        return pl.Series(name, values, strict=not kinds <= {int, float, type(None)})
    except (pl.exceptions.PolarsError, TypeError, ValueError, OverflowError) as error:
        raise KgError(
            f"The column {name!r} cannot be read: its values are of several types. Give it one "
            "type, with text for codes."
        ) from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.number | np.str_ | np.bool_):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value))
    return None if isinstance(value, float) and math.isnan(value) else value
