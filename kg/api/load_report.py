"""What a load did: what `graph.load` gives and `kg load` prints."""

from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from typing import Any

from kg.api.display import Line, Parts, Result, Section
from kg.loading.report import Report
from kg.loading.unknown import UnknownCode
from kg.parsing.choices import Usage

_UNKNOWN_SHOWN = 20
_FILES_SHOWN = 3


class LoadReport(Result, Report):
    """What a load or an unload did.

    Attributes:
        sources: The files that were read, with their formats and releases.
        concepts: How many were `added`, `changed` and `removed`, by system.
        edges: The same, by type.
        unused: The rows that were left out, by reason and with examples.
        passed_over: The files and sheets that were not read, with the reason.
        tables: The columns that were used and not used.
        unknown: The codes that no loaded vocabulary has.
        corpus: The numbers of notes and patients.
        notes: Anything else that you should know.
    """

    def parts(self) -> Parts:
        if self.sources:
            rows = ((s.name, s.format, s.release, ", ".join(s.superseded_by)) for s in self.sources)
            yield Section("", ("Source", "Format", "Release", "Superseded by"), rows)
        counts = ("Added", "Changed", "Removed", "Now")
        for headers, changes in (
            (("Concepts", *counts, "Of them retired"), self.concepts),
            (("Edges", *counts), self.edges),
        ):
            if changes:
                yield Section("", headers, [(key, *astuple(n)) for key, n in changes.items()])
        if self.corpus:
            yield from corpus_summary(self.corpus)
        yield from columns_used(self.tables)
        if self.unused:
            unused = ((u.source, u.count, u.reason, "\n".join(u.examples)) for u in self.unused)
            yield Section("Rows not used", ("Source", "Count", "Reason", "Examples"), unused)
        if self.unknown:
            yield from _unknown_codes(self.unknown)
        if self.passed_over:
            yield Section("Files passed over", ("File", "Reason"), self.passed_over.items())
        yield from (Line(f"\n{note}") for note in self.notes)


def corpus_summary(summary: dict[str, Any]) -> Parts:
    patients, notes = summary["patients"], summary["notes"]
    whose = f"of {patients:,} patients" if patients else "whose patients are unknown"
    yield Line(f"\nThe corpus has {notes['all']:,} notes or visits, {whose}.")
    if len(notes) > 1:
        staged = [(stratum, count) for stratum, count in notes.items() if stratum != "all"]
        neither = [(f"neither: {reason}", count) for reason, count in summary["neither"].items()]
        yield Section("", ("Place in the stay", "Notes"), [*staged, *neither])


def columns_used(tables: list[Usage]) -> Parts:
    """List the used and unused columns, in one row for all files that have the same."""
    alike: dict[tuple[str, str], list[str]] = {}
    for table in tables:
        runs = groupby(table.used, key=lambda header: _role(header, table.used[header]))
        used = (", ".join(headers) + role for role, headers in runs)
        if table.used:
            columns = ", ".join(used), ", ".join(table.unused)
            alike.setdefault(columns, []).append(Path(table.file).name)
    if alike:
        rows = ((_first_few(files), *columns) for columns, files in alike.items())
        yield Section("Columns", ("Table", "Used", "Not used"), rows)


def _first_few(files: list[str]) -> str:
    more = len(files) - _FILES_SHOWN
    return "\n".join(files[:_FILES_SHOWN]) + f"\nand {more:,} more" * (more > 0)


def _role(header: str, role: str) -> str:
    return f" ({role})" if role and role != header.lower() else ""


def _unknown_codes(codes: list[UnknownCode]) -> Parts:
    rows = (
        (c.source, c.id, c.ancestor, c.ancestor_name, "no name" if c.in_graph else "held")
        for c in codes[:_UNKNOWN_SHOWN]
    )
    headers = ("Source", "Code", "Nearest known ancestor", "Its name", "In the graph")
    yield Section("Codes that no loaded vocabulary has", headers, rows)
    if len(codes) > _UNKNOWN_SHOWN:
        yield Line(
            f"These are {_UNKNOWN_SHOWN} of {len(codes):,}. --json and Python give all.", "dim"
        )
