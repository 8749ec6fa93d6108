"""Prints the times as Markdown."""

import re
from collections.abc import Sequence
from itertools import chain

from scratch import print_table

from timing.rows import PARTS, Row
from timing.setting import Timing

Times = dict[Row, dict[str, Timing]]
"""Each row's timing on each graph."""

_OUTPUT = re.compile(r" --(out|to) OUT\S*|,? out=OUT| --yes")


def print_times(times: Times, graphs: Sequence[str]) -> None:
    def lines(kind: str) -> list[list[str]]:
        return [
            [f"`{_OUTPUT.sub('', row.text)}`{row.remark}"]
            + [_cell(times[row].get(graph)) for graph in graphs]
            for row in dict.fromkeys(chain(*PARTS.values()))
            if row.kind == kind and row in times
        ]

    columns = [graph.capitalize() for graph in graphs]
    if commands := lines("command"):
        print_table(("Command", *columns), commands)
    for header, cells in (("In Python", lines("method")), ("Query", sorted(lines("query")))):
        if cells:
            half = (len(cells) + 1) // 2
            right = [*cells[half:], [""] * len(cells[0])]
            print_table((header, *columns) * 2, map(list.__add__, cells[:half], right))


def _cell(timing: Timing | None) -> str:
    if timing is None:
        return ""
    if timing.gigabytes is not None:
        return f"{_rounded(timing.seconds)} s, {timing.gigabytes:.1f} GB"
    if timing.seconds >= 0.995:
        return f"{_rounded(timing.seconds)} s"
    return f"{_rounded(timing.seconds * 1000)} ms" + ", no rows" * timing.empty


def _rounded(number: float) -> str:
    """Write two digits, or all that come before the point."""
    return f"{number:.0f}" if number >= 9.95 else f"{number:#.2g}"
