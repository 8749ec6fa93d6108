"""The options and the output that the two commands of kg evaluate share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg.commands.graph import arguments
from kg.commands.output import print_json, say, show, with_flags

if TYPE_CHECKING:
    from kg.api.benchmark import Benchmark


def repeated(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=f"{text} May be repeated.", metavar=metavar, show_default=False)


EncoderOption = Annotated[str, typer.Option(help="For all recipes, and frozen.")]
FrozenOption = Annotated[list[str] | None, repeated("Another encoder to compare.", "MODEL")]
VectorsOption = Annotated[list[Path] | None, repeated("Vectors from elsewhere.", "FILE")]
CurvatureOption = Annotated[
    list[str] | None, repeated("For each --vectors: 1 or 1/768 if Poincaré, else 0.", "C")
]
OutOption = Annotated[Path | None, typer.Option(help="A folder, or an .html file.")]


def run(benchmark: "Callable[..., Benchmark]", context: typer.Context) -> None:
    as_json = context.params["as_json"]

    def print_result(found: "Benchmark") -> None:
        print_json(found.data) if as_json else show(with_flags(found.parts()))

    found = benchmark(**arguments(context), show=print_result)
    say(f"\nWrote {found.page} and {found.json.name}", stderr=as_json)
