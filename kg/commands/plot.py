"""kg plot."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kg.commands.consent import YesOption, confirm_replacing
from kg.commands.output import JsonOption, print_json, say
from kg.commands.show import CodeArgument
from kg.errors import KgError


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
    from kg.common.output import replacing
    from kg.query.lookup import resolve
    from kg.store.connection import connect

    kind = out.suffix.lower().removeprefix(".") if out else "png"
    if kind not in ("png", "svg", "html"):
        raise KgError(f"Cannot tell a format from {str(out)!r}. End it in .png, .svg or .html.")
    with connect() as graph:
        root = resolve(graph, code)
        out = out or Path(re.sub(r"[^\w.]", "-", root.id) + ".png")
        confirm_replacing(out, yes)
        with replacing(out) as file:
            from kg.maps.layout import map_of  # torch is slow to import, so refusals come first
            from kg.maps.page import page
            from kg.maps.picture import picture

            found = map_of(graph, root, max_points, seed)
            file.write(page(found) if kind == "html" else picture(found, kind))
    if as_json:
        print_json(asdict(found.figures) | {"file": str(out)})
    else:
        say("\n".join([*found.figures.caption(), f"Wrote {out}"]))
