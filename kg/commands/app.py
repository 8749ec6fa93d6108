"""The command line's entry. Commands import their library when they run, to start quickly."""

import errno
import io
import logging
import sys

import typer

from hcoe.errors import HcoeError
from kg.commands import (
    browse,
    db,
    demo,
    expand,
    export,
    fetch,
    load,
    notes,
    patients,
    plot,
    query,
    relations,
    show,
    text,
    train,
)
from kg.commands.output import say
from kg.errors import KgError

_INTERRUPTED = 130

app = typer.Typer(
    help="Clinical ontologies in Neo4j, with hyperbolic embeddings that Cypher can search.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    fetch.fetch,
    load.load,
    load.unload,
    show.status,
    show.show,
    train.train,
    train.runs,
    train.publish,
    query.related,
    text.search,
    text.place,
    notes.suggest,
    notes.analyze,
    query.query,
    expand.expand,
    plot.plot,
    browse.browse,
):
    app.command()(command)
evaluate = typer.Typer(help="Benchmarks, each with a report.", no_args_is_help=True)
for benchmark in (relations.relations, patients.patients):
    evaluate.command()(benchmark)
app.add_typer(evaluate, name="evaluate")
app.add_typer(export.app, name="export")
app.add_typer(db.app, name="db")


class _Narrator(logging.Handler):
    """The library's account of its work goes to standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "dim", stderr=True)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for package in ("kg", "hcoe"):
        logger = logging.getLogger(package)
        logger.setLevel(logging.INFO)
        logger.handlers = [_Narrator()]
        logger.propagate = False
    # The driver logs each fault that it then raises, which would say everything twice.
    logging.getLogger("neo4j").addHandler(logging.NullHandler())
    try:
        app(prog_name="kg")
    except (KgError, HcoeError, OSError) as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = ". Make room on the disk, and run the same command again." * full
        say(f"Error: {error}{remedy}", "red", stderr=True)
        sys.exit(1)
    except SystemExit as end:
        if end.code == _INTERRUPTED:
            say("Interrupted. Run the same command again to finish it.", "yellow", stderr=True)
        raise
