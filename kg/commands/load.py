"""kg load and kg unload."""

from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg.commands import corpus as shared
from kg.commands.consent import YesOption, confirm
from kg.commands.output import JsonOption, print_json, print_table, say
from kg.cooccurrence.corpus import Corpus
from kg.errors import KgError

if TYPE_CHECKING:
    from kg.loading.report import Report
    from kg.loading.unknown import UnknownCode

_UNKNOWN_SHOWN = 20


def load(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(help="Files, folders or zips, in any order.")],
    format_name: shared.FormatName = None,
    corpus: Annotated[
        str | None, typer.Option(help="Count annotated notes, as the corpus of this name.")
    ] = None,
    system: Annotated[
        str | None,
        typer.Option(help="The system of tables that do not say, or a name for your own."),
    ] = None,
    release: Annotated[
        str | None, typer.Option(help="The files' year, date or version, if their names lack it.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and report, with no database.")
    ] = False,
    min_count: shared.MinCount = None,
    max_edges: shared.MaxEdges = None,
    notes: shared.NoteTables = None,
    admissions: shared.Admissions = None,
    early_fraction: shared.EarlyFraction = None,
    literal_times: shared.LiteralTimes = False,
    name_column: shared.NameColumn = None,
    document_column: shared.DocumentColumn = None,
    code_column: shared.CodeColumn = None,
    patient_column: shared.PatientColumn = None,
    parent_column: shared.ParentColumn = None,
    drug_column: shared.DrugColumn = None,
    map_column: shared.MapColumns = None,
    where: shared.Where = None,
    ignore_column: shared.IgnoredColumns = None,
    sheet: shared.Sheets = None,
    encoding: shared.Encoding = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Load vocabularies, drug-diagnosis links, annotated notes or coded visits."""
    from kg.loading import load as loading
    from kg.readers.inputs import read_inputs
    from kg.store.connection import connect

    choices = shared.corpus_choices(context)
    if corpus is None and (stray := sorted(choices.keys() - {"code_column", "name_column"})):
        option = "--" + stray[0].replace("_", "-")
        raise KgError(f"{option} is for annotated notes. Give --corpus NAME.")
    counting = None if corpus is None else Corpus(corpus, **choices)
    inputs = read_inputs(
        paths,
        format_name=format_name,
        system=system,
        release=release,
        notes=counting,
        choices=shared.table_choices(context, corpus is not None),
    )
    consent = partial(confirm, yes=yes)
    if dry_run:
        print_report(loading.dry_run(inputs, consent), as_json)
        return
    with connect() as graph:
        print_report(loading.load(graph, inputs, consent), as_json)


def unload(
    source: Annotated[str, typer.Argument(help="A name, file name or key from `kg status`.")],
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Take a source out, as if it had never been loaded."""
    from kg.loading import load as loading
    from kg.store.connection import connect

    confirm(f"This deletes the concepts and edges that only {source!r} put in the graph.", yes)
    with connect() as graph:
        print_report(loading.unload(graph, source), as_json)


def print_report(report: "Report", as_json: bool = False) -> None:
    if as_json:
        print_json(asdict(report))
        return
    if report.sources:
        sources = (
            (s.name, s.format, s.release, ", ".join(s.superseded_by)) for s in report.sources
        )
        print_table("", ("Source", "Format", "Release", "Superseded by"), sources)
    counts = ("Added", "Changed", "Removed", "Now")
    for headers, changes in (
        (("Concepts", *counts, "Of them retired"), report.concepts),
        (("Edges", *counts), report.edges),
    ):
        if changes:
            print_table("", headers, ((kind, *astuple(change)) for kind, change in changes.items()))
    if report.corpus:
        shared.print_summary(report.corpus)
    shared.print_columns(report.tables)
    if report.unused:
        unused = ((u.source, u.count, u.reason, "\n".join(u.examples)) for u in report.unused)
        print_table("Rows not used", ("Source", "Count", "Reason", "Examples"), unused)
    if report.unknown:
        _print_unknown(report.unknown)
    if report.passed_over:
        print_table("Files passed over", ("File", "Reason"), report.passed_over.items())
    for note in report.notes:
        say(f"\n{note}")


def _print_unknown(codes: "list[UnknownCode]") -> None:
    rows = (
        (
            code.source,
            code.id,
            code.ancestor,
            code.ancestor_name,
            "no name" if code.in_graph else "held",
        )
        for code in codes[:_UNKNOWN_SHOWN]
    )
    headers = ("Source", "Code", "Nearest known ancestor", "Its name", "In the graph")
    print_table("Codes that no loaded vocabulary has", headers, rows)
    if len(codes) > _UNKNOWN_SHOWN:
        say(f"These are {_UNKNOWN_SHOWN} of {len(codes):,}. --json lists them all.", "dim")
