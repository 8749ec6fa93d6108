"""kg fetch."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg.api import fetching as api
from kg.commands.output import JsonOption, print_json, print_table, say

if TYPE_CHECKING:
    from kg.fetching.catalogue import OpenSource


def fetch(
    names: Annotated[list[str] | None, typer.Argument(help="With none, they are listed.")] = None,
    to: Annotated[
        Path | None, typer.Option(help="The folder to save in. [default: KG_CACHE/sources/NAME]")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept non-commercial terms.")] = False,
    other_edition: Annotated[
        bool,
        typer.Option("--other-edition", help="Keep a file whose text is not the recorded edition."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Download open sources, check their hashes and show their terms."""
    from kg.fetching import fetch as fetching
    from kg.fetching.catalogue import catalogue, source_called

    if not names:
        _list(list(catalogue().values()), as_json)
        return
    sources = [source_called(name) for name in dict.fromkeys(names)]
    fetched, folders = [], []
    for source in sorted(sources, key=lambda source: source.by_hand is not None):
        say(f"{source.name}: {source.title}.", "bold", stderr=as_json)
        say(f"Terms: {source.terms}", stderr=as_json)
        files, instructions = [], source.by_hand and fetching.instructions(source)
        if instructions:
            say(instructions, stderr=as_json)
        else:
            files = api.fetch(
                source.name, to, yes=yes or _agrees(source), other_edition=other_edition
            )
            folders.append(files[0].parent)
        listed = {"files": list(map(str, files)), "instructions": instructions}
        fetched.append({"name": source.name, "terms": source.terms, **listed})
    if as_json:
        print_json(fetched)
    elif folders:
        say(f"\nTo load the files: kg load {shlex.join(map(str, dict.fromkeys(folders)))}")


def _agrees(source: "OpenSource") -> bool:
    if not (source.non_commercial and sys.stdin.isatty()):
        return False
    return typer.confirm("Is your use non-commercial, and do you accept?", abort=True, err=True)


def _list(sources: list["OpenSource"], as_json: bool) -> None:
    rows = [
        {"name": item.name, "source": item.title, "from": item.comes_from, "terms": item.terms}
        for item in sources
    ]
    if as_json:
        print_json(rows)
    else:
        print_table("", [key.capitalize() for key in rows[0]], (list(row.values()) for row in rows))
