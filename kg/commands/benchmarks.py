"""The options that the two commands of kg evaluate share."""

from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from kg.errors import KgError


def repeated(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=f"{text} May be repeated.", metavar=metavar, show_default=False)


EncoderOption = Annotated[str, typer.Option(help="For all recipes, and frozen.")]
FrozenOption = Annotated[list[str] | None, repeated("Another encoder to compare.", "MODEL")]
VectorsOption = Annotated[list[Path] | None, repeated("Vectors from elsewhere.", "FILE")]
CurvatureOption = Annotated[
    list[str] | None, repeated("For each --vectors: 1 or 1/768 if Poincaré, else 0.", "C")
]
OutOption = Annotated[Path | None, typer.Option(help="A folder, or an .html file.")]


def with_curvatures(
    files: list[Path] | None, texts: list[str] | None
) -> list[tuple[Path, float | None]]:
    files = files or []
    if texts is None:
        return [(file, None) for file in files]
    if len(texts) != len(files):
        raise KgError("Give one --curvature for each --vectors, in order, with 0 for Euclidean.")
    try:
        curvatures = [float(Fraction(text)) for text in texts]
    except (ValueError, ArithmeticError) as error:
        raise KgError(f"A --curvature in {texts} is no number. Write it as 1 or 1/768.") from error
    return list(zip(files, curvatures, strict=True))
