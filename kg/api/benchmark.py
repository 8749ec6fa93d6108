"""A benchmark's outcome: what `graph.evaluate_relations` and `evaluate_patients` give."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import Any

import polars as pl

from kg.api.display import Line, Parts, Result, Section
from kg.api.session import listed
from kg.common.home import home
from kg.common.output import check_free, replacing, together
from kg.errors import KgError
from kg.evaluation.report import Report


@dataclass(frozen=True, repr=False, eq=False)
class Benchmark(Result):
    """The figures of a benchmark.

    Attributes:
        figures: A row for each test or task, method and measure, in percent.
        data: All that was measured, as plain values.
        report: The page's text and tables.
        page: The HTML file.
        json: The file that holds `data`.
    """

    figures: pl.DataFrame
    data: dict[str, Any]
    report: Report
    page: Path
    json: Path

    def parts(self) -> Parts:
        yield from map(Line, self.report.preamble)
        for table in self.report.tables:
            if table.rows:
                yield Section(table.title, table.headers, (row.cells for row in table.rows))
            else:
                yield Line(f"\n{table.title}", "bold")
            if table.caption:
                yield Line(table.caption, "dim" if table.rows else "")
            yield from map(Line, table.notes)

    def written(self, show: "Callable[[Benchmark], None] | None") -> "Benchmark":
        """Write both files. `show` comes first, so that a full disk does not cost the result."""
        if show:
            show(self)
        texts = {self.json: json.dumps(self.data, indent=2) + "\n", self.page: self.report.page()}
        with together(*texts):
            for path, text in texts.items():
                with replacing(path) as file:
                    file.write(text.encode())
        return self


def with_curvatures(vectors: Any, curvature: Any) -> list[tuple[Path, float | None]]:
    files, given = listed(vectors), listed(curvature)
    if given and len(given) != len(files):
        raise KgError("Give one `curvature=` for each `vectors=`, in order, with 0 for Euclidean.")
    try:
        curvatures = [float(Fraction(value)) for value in given]
    except (ValueError, ArithmeticError) as error:
        raise KgError(f"A `curvature=` in {given} is no number. Write it as 1 or 1/768.") from error
    return list(zip_longest((Path(file).expanduser() for file in files), curvatures))


def free_files(out: Path | str | None, name: str) -> tuple[Path, Path]:
    """Name the page and the JSON file. `out` is one of them, or else their folder."""
    dated = home() / "reports" / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}.html"
    path = Path(out or dated).expanduser()
    path = path if path.suffix.lower() in (".html", ".json") else path / f"{name}.html"
    check_free(*(files := (path.with_suffix(".html"), path.with_suffix(".json"))))
    return files
