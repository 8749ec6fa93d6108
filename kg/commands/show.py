"""kg show and kg status."""

from typing import Annotated

import typer

from kg.commands import output
from kg.commands.graph import CommandGraph
from kg.commands.output import JsonOption, as_flags, print_json

CodeArgument = Annotated[str, typer.Argument(help="An id, a bare code or a whole name.")]


def show(code: CodeArgument, as_json: JsonOption = False) -> None:
    """Show one concept with its path, maps and links."""
    with CommandGraph() as graph:
        concept = graph.concept(code)
    print_json(concept.data) if as_json else output.show(concept.parts())


def status(as_json: JsonOption = False) -> None:
    """Show what is loaded, and which run is served."""
    with CommandGraph() as graph:
        found = graph.status()
    if found.vectors:
        found.vectors["notes"] = list(map(as_flags, found.vectors["notes"]))
    print_json(found.data) if as_json else output.show(found.parts())
