"""What the commands print. Text from files and from the graph is never taken for markup."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ARGUMENT = re.compile(r"`(?P<name>[a-z_]+)=(?P<value>[^`]*)`")
_PIPE_WIDTH = 200
_ID = re.compile(r"[A-Z][A-Z0-9]+:\S+")


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def visible(text: str) -> str:
    """With the characters that would steer a terminal spelled out."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def as_flags(text: str) -> str:
    """Show the arguments that a library's message names as flags: `recipe="paper"`, `k=`."""

    def flag(found: re.Match[str]) -> str:
        name, value = found["name"], found["value"]
        option = "-k" if name == "k" else "--" + name.replace("_", "-")
        if value in ("", "True"):
            return option
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        return f"{option} {shlex.quote(value[1:-1]) if quoted else value}"

    return _ARGUMENT.sub(flag, text)


def _literal(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def say(text: str, style: str = "", *, stderr: bool = False) -> None:
    _console(stderr).print(_literal(text, style), soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers are aligned, and no cell is cut off: half a code is another code."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, header in enumerate(headers):
        cells = [row[index] for row in rows]
        numeric = any(type(cell) in (int, float) for cell in cells)
        ids = all(_ID.fullmatch(str(cell)) for cell in cells if cell)
        table.add_column(
            _literal(header),
            justify="right" if numeric else "left",
            no_wrap=numeric or ids,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(_literal(_cell(value)) for value in row))
    say(f"\n{title}" if title else "", "bold")
    _console().print(table)


def _cell(value: Any) -> str:
    if type(value) is int:
        return f"{value:,}"
    if type(value) is float:
        return f"{value:.3f}"
    return "" if value is None else str(value)


def titled(identifier: str, name: str | None, retired: bool) -> str:
    return f"{identifier}  {marked(name or '(no name)', retired)}"


def marked(name: str | None, retired: bool) -> str:
    return f"{name or ''} (retired)".strip() if retired else name or ""


def concept_cells(row: dict[str, Any]) -> dict[str, Any]:
    """A concept's row for a table, where its name says if it is retired."""
    cells = row | {"name": marked(row["name"], row["retired"])}
    del cells["retired"]
    return cells


def remarks(row: dict[str, Any]) -> str:
    """On a row of ranked concepts: its folded variants, and whether its vector is out of date."""
    variants = {0: "", 1: "+1 variant"}.get(row["variants"], f"+{row['variants']} variants")
    return ", ".join(filter(None, [variants, "out of date" * ("stale" in row)]))
