"""How a result shows itself, in a terminal and in a notebook alike. All its text stays text."""

import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ID = re.compile(r"[A-Z][A-Z0-9]+:\S+")
_REPR_WIDTH = 120


@dataclass(frozen=True)
class Line:
    """A sentence, in one of rich's styles."""

    text: str
    style: str = ""

    def print(self, console: Console) -> None:
        console.print(Text(visible(self.text), self.style), soft_wrap=True)

    def html(self) -> str:
        text = html.escape(visible(self.text).strip())
        return f"<p><b>{text}</b></p>" if self.style == "bold" else f"<p>{text}</p>"


@dataclass(frozen=True)
class Section:
    """A table with a title. No cell is cut off: half a code is another code."""

    title: str
    headers: Sequence[str]
    rows: Iterable[Sequence[Any]]

    def print(self, console: Console) -> None:
        rows = list(self.rows)
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for index, header in enumerate(self.headers):
            cells = [row[index] for row in rows]
            numeric = any(type(cell) in (int, float) for cell in cells)
            ids = all(_ID.fullmatch(str(cell)) for cell in cells if cell)
            table.add_column(
                Text(visible(header)),
                justify="right" if numeric else "left",
                no_wrap=numeric or ids,
                overflow="fold",
            )
        for row in rows:
            table.add_row(*(Text(_cell(value)) for value in row))
        Line(f"\n{self.title}" if self.title else "", "bold").print(console)
        console.print(table)

    def html(self) -> str:
        def row(tag: str, cells: Sequence[Any]) -> str:
            start = f'<{tag} style="text-align: left; white-space: pre-line">'
            return "".join(f"{start}{html.escape(_cell(cell))}</{tag}>" for cell in cells)

        rows = [row("th", self.headers), *(row("td", cells) for cells in self.rows)]
        body = "".join(f"<tr>{cells}</tr>" for cells in rows)
        return f"{Line(self.title, 'bold').html()}<table>{body}</table>"


Parts = Iterator[Line | Section]


class Result:
    """A result that shows as its command prints it."""

    def parts(self) -> Parts:
        """Yield the sentences and tables to show."""
        raise NotImplementedError

    def __repr__(self) -> str:
        text = io.StringIO()
        console = Console(file=text, width=_REPR_WIDTH, color_system=None, force_jupyter=False)
        for part in self.parts():
            part.print(console)
        return "\n".join(line.rstrip() for line in text.getvalue().strip("\n").split("\n"))

    def _repr_html_(self) -> str:
        # Without the classes, Jupyter would take the text between two $ signs for a formula.
        body = "".join(part.html() for part in self.parts())
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def visible(text: str) -> str:
    """Spell out the characters that would steer a terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def _cell(value: Any) -> str:
    if type(value) is int:
        return f"{value:,}"
    if type(value) is float:
        return f"{value:.3f}"
    return "" if value is None else visible(str(value))


def marked(row: dict[str, Any]) -> str:
    """Return a concept's name, which says if it is retired."""
    return f"{row['name'] or ''}{' (retired)' * bool(row['retired'])}".strip()


def titled(row: dict[str, Any]) -> str:
    """Return a concept's id and name, as a heading."""
    return f"{row['id']}  {marked(row | {'name': row['name'] or '(no name)'})}"


def remarks(row: dict[str, Any]) -> str:
    """Say of a ranked concept if it has folded variants, or is out of date."""
    count = row.get("variants", 0)
    variants = {0: "", 1: "+1 variant"}.get(count, f"+{count} variants")
    return ", ".join(filter(None, [variants, "out of date" * row.get("stale", 0)]))
