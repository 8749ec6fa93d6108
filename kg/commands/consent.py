"""Asks before anything is destroyed."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kg.commands.output import as_flags
from kg.errors import KgError

YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask before deleting or replacing.")]


def confirm(loss: str, yes: bool) -> None:
    """Ask whether to go on despite `loss`, a sentence. In a script, only --yes will do."""
    if yes:
        return
    loss = as_flags(loss)
    if not sys.stdin.isatty():
        raise KgError(f"{loss} Give --yes to do it.")
    typer.confirm(f"{loss} Go on?", abort=True, err=True)


def confirm_replacing(path: Path, yes: bool) -> None:
    if path.is_file():
        confirm(f"This replaces the file {str(path)!r}.", yes)
