"""kg plot."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kg.api.display import Line
from kg.api.poincare_map import format_of
from kg.commands.consent import YesOption, confirm_replacing
from kg.commands.graph import CommandGraph
from kg.commands.output import JsonOption, print_json, show
from kg.commands.show import CodeArgument


def plot(
    code: CodeArgument,
    out: Annotated[
        Path | None, typer.Option(help="A .png, .svg or .html file. [default: ID.png]")
    ] = None,
    max_points: Annotated[int, typer.Option(help="A larger subtree is sampled.")] = 3000,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For sample and layout.")] = 0,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw a concept's subtree as a Poincaré map."""
    if out:
        format_of(out)
    with CommandGraph() as graph:
        out = out or Path(re.sub(r"[^\w.]", "-", graph.find(code)[0]["id"]) + ".png")
        confirm_replacing(out, yes)
        found = graph.plot(code, max_points, seed)
    found.save(out)
    if as_json:
        print_json(asdict(found.layout.figures) | {"file": str(out)})
    else:
        show([*found.parts(), Line(f"Wrote {out}")])
