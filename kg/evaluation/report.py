"""The report of either benchmark: tables that the terminal and one HTML page both show."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.common.templates import render_page

Result = dict[str, Any]
"""A benchmark's JSON."""


@dataclass(frozen=True)
class Figure:
    """A number as `text`. On the page, a `value` in percent is also a bar, with its interval."""

    text: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def interval(self) -> str:
        return "" if self.low is None else f" ({self.low:.1f}-{self.high:.1f})"

    def __str__(self) -> str:
        return self.text + self.interval


@dataclass(frozen=True)
class Row:
    """A row of cells. `kind` is a method's, or "published", and `colour` that of its curve."""

    cells: Sequence[str | int | Figure]
    kind: str = ""
    colour: str = ""


@dataclass(frozen=True)
class ResultTable:
    """A table with a `caption`, which stands alone if there are no rows, and `notes` below it.

    `curves` draws a picture for the page, and returns its address.
    """

    title: str
    headers: Sequence[str]
    rows: Sequence[Row]
    caption: str = ""
    notes: Sequence[str] = ()
    curves: Callable[[], str] | None = None


@dataclass(frozen=True)
class Report:
    """All that is shown of a result. Only the page has the `explanation` and the `footer`."""

    title: str
    preamble: list[str]
    explanation: str
    tables: list[ResultTable]
    footer: str

    def page(self) -> str:
        """Render the report as one self-contained HTML page."""
        cells = (cell for table in self.tables for row in table.rows for cell in row.cells)
        bars = any(isinstance(cell, Figure) and cell.value is not None for cell in cells)
        return render_page(__package__, "report.html", report=self, bars=bars)


def methods_table(result: Result, header: str, cell: Callable[[Any], str]) -> ResultTable:
    """List the methods, each with one `cell` of its own, and then what was not run."""
    rows = [Row((name, own["remark"], cell(own))) for name, own in result["methods"].items()]
    skipped = [f"Not run: {name}, since {reason}." for name, reason in result["skipped"].items()]
    return ResultTable("Methods", ("Method", "What it is", header), rows, notes=skipped)


def figure_table(first: str, rows: Iterable[tuple[Any, ...]]) -> pl.DataFrame:
    """Make a table of the columns `first`, `method`, `measure`, `value`, `low` and `high`."""
    texts = dict.fromkeys((first, "method", "measure"), pl.String)
    numbers = dict.fromkeys(("value", "low", "high"), pl.Float64)
    return pl.DataFrame(list(rows), {**texts, **numbers}, orient="row")
