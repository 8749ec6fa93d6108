"""A subtree drawn in the Poincaré disk: what `graph.plot` gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kg.api.display import Line, Parts, Result
from kg.common.output import replacing
from kg.errors import KgError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kg.maps.layout import Map


def format_of(path: Path) -> str:
    """Tell a map's format from the name of its file."""
    if (kind := path.suffix.lower().removeprefix(".")) not in ("png", "svg", "html"):
        raise KgError(f"Cannot tell a format from {str(path)!r}. End it in .png, .svg or .html.")
    return kind


@dataclass(frozen=True, repr=False, eq=False)
class PoincareMap(Result):
    """A map, which a notebook shows as a picture.

    Attributes:
        layout: Its `nodes`, their `points` in the unit disk, and the `figures` of its quality.
    """

    layout: "Map"

    def figure(self) -> "Figure":
        """Draw it with matplotlib."""
        from kg.maps.picture import figure_of

        return figure_of(self.layout)

    def save(self, path: str | Path) -> None:
        """Write a .png or .svg picture, or an interactive .html page."""
        path = Path(path).expanduser()
        with replacing(path) as file:
            file.write(self._as(format_of(path)))

    def parts(self) -> Parts:
        return map(Line, self.layout.figures.caption())

    def _as(self, kind: str) -> bytes:
        from kg.maps.page import page
        from kg.maps.picture import picture

        return page(self.layout) if kind == "html" else picture(self.layout, kind)

    def _repr_png_(self) -> bytes:
        return self._as("png")

    def _repr_html_(self) -> None:  # type: ignore[override]
        """A notebook would prefer HTML to the picture."""
