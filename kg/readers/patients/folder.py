"""The files of one download, from which a `PatientSource` picks and reads its tables."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import polars as pl

from kg.errors import InputError
from kg.parsing import bulk
from kg.parsing.discovery import discover, single_file
from kg.parsing.files import InputFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows

_NEEDED = ("patients", "visits", "diagnoses")


class Folder:
    """The `files` below a folder or in a zip, or else the one file at `path`.

    A table's role is "patients", "visits" or a kind of event. By role, `origins` has the file that
    messages name, and `absent` the reason that such a table cannot be used.
    """

    def __init__(self, path: Path, drug_map: Path | None = None) -> None:
        self.path, self.files, self.skipped = path, list(discover(path)), SkippedRows("patients")
        self.drug_map = single_file(drug_map) if drug_map else self.find("ndc_map")
        self.origins: dict[str, InputFile] = {}
        self.absent: dict[str, str] = {}

    def find(self, name: str) -> InputFile | None:
        """Find a table by its published name. An unpacked copy goes before its gzip file."""
        named = [file for file in self.files if re.match(rf"{name}\b", file.path.name, re.I)]
        copies = {f"{file.path}.gz" for file in named}
        named = [file for file in named if str(file.path) not in copies]
        if len(named) > 1:
            problem = f"{named[0].place} and {named[1].place} are both {name}."
            raise InputError(self.path, None, f"{problem} Give a folder that has only one.")
        return named[0] if named else None

    def read(self, **tables: tuple[str, Layout]) -> dict[str, Rows]:
        """Read the tables that are not `absent`, each given as `role=(published name, layout)`."""
        for role, (name, _) in tables.items():
            absence = f"there is no table called {name}"
            if not (file := self.find(name)) and role in _NEEDED:
                raise InputError(self.path, None, f"{absence}. Add it from the same download.")
            if not file:
                self.absent[role] = absence
            elif role not in self.absent:
                self.origins[role] = file

        def read(role: str) -> Rows:
            layout = replace(tables[role][1], large=True, private=True)
            text = role in ("patients", "visits")
            return bulk.read(self.origins[role], layout, self.skipped, text=text)

        *others, last = (role for role in tables if role in self.origins)
        with ThreadPoolExecutor(1) as pool:  # the drugs come last, and take as long as all the rest
            earlier, rows = pool.map(read, others), read(last)
        return dict(zip([*others, last], [*earlier, rows], strict=True))

    def rows(self, role: str, table: pl.DataFrame) -> Rows:
        """Wrap a source's table, so that a message names its file and line, and no patient."""
        if "line" not in table:
            table = table.with_columns(line=pl.lit(None, pl.UInt32))
        return Rows(table, self.origins.get(role) or InputFile(self.path), self.skipped, True)


def distinct(rows: Rows, columns: list[str]) -> Rows:
    """Return each distinct `cell` of the columns as text, with its first `line` and its `rows`."""
    grouped = rows.frame.lazy().group_by(columns).agg(pl.col("line").min(), rows=pl.len())
    cells = grouped.sort("line").with_row_index("cell").collect(engine="streaming")
    return bulk.as_text(replace(rows, frame=cells))


def derived(rows: Rows, columns: list[str], derive: Callable[[Rows], pl.DataFrame]) -> pl.DataFrame:
    """Add the columns that `derive` works out, once for each distinct cell of `columns`."""
    cells = derive(distinct(rows, columns)).drop("cell", "line", "rows").cast(pl.Categorical)
    return rows.frame.join(cells, columns, "left")
