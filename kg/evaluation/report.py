"""The report of either benchmark: tables that the terminal and one HTML page both show."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.common.templates import render_page

Result = dict[str, Any]
"""A benchmark's JSON."""

_UNCLEAR = "not clearly different from"
_HEADLINES = ("AUROC", "F1", "MRR", "Hits@1", "Spearman × 100", "Recall@15", "Recall@10")
"""A table is summed up by the first of these that it has. In each, higher is better."""
_TERMS = {
    "AUROC": "the area under the ROC curve: how often a true case outranks a false one, or 50 by "
    "chance",
    "AUPRC": "the area under the precision-recall curve",
    "MRR": "the mean reciprocal rank: 100 if the right answer is always first, and 50 if second",
    "F1": "the harmonic mean of precision and recall",
    "NPMI": "normalised pointwise mutual information: 1 if two codes are never apart, 0 by chance",
}


@dataclass(frozen=True)
class Figure:
    """A number as `text`. On the page, a `value` in percent is also a bar, with its interval.

    One with no bar may have its `mean` and standard `error` instead.
    """

    text: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    error: float = 0

    @property
    def estimate(self) -> tuple[float, float, float] | None:
        """The number, and the ends of its 95% interval."""
        if self.mean is not None:
            return self.mean, self.mean - 1.96 * self.error, self.mean + 1.96 * self.error
        if self.value is None or self.low is None or self.high is None:
            return None
        return self.value, self.low, self.high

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

    def finding(self) -> str:
        """Set the first recipe against the best baseline or rule, if the table has both."""
        for measure in filter(self.headers.__contains__, _HEADLINES):
            ours, others = (self._estimates(measure, *x) for x in (["model"], ["baseline", "rule"]))
            if ours and others:
                ((value, low, high), name), ((bar, least, most), rival) = ours[0], max(others)
                verdict = "ahead of" if low > most else "behind" if high < least else _UNCLEAR
                return (
                    f"{self.title}: {name} is {verdict} {rival}. "
                    f"{measure} is {value:.1f} against {bar:.1f}."
                )
        return ""

    def _estimates(self, measure: str, *kinds: str) -> list[tuple[tuple[float, float, float], str]]:
        cells = ((row.cells[self.headers.index(measure)], row) for row in self.rows)
        return [
            (cell.estimate, str(row.cells[0]))
            for cell, row in cells
            if row.kind in kinds and isinstance(cell, Figure) and cell.estimate
        ]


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
        findings = list(filter(None, (table.finding() for table in self.tables)))
        words = re.findall(r"\w+", str([(x.title, x.caption, x.headers) for x in self.tables]))
        terms = {term: meaning for term, meaning in _TERMS.items() if term in words}
        parts = {"bars": bars, "findings": findings, "terms": terms}
        return render_page(__package__, "report.html", report=self, **parts)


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
