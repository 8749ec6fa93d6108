"""Draws a map as a still picture."""

import io
import logging
import textwrap
import warnings
from dataclasses import replace

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.transforms import Bbox

from hcoe.geometry.clusters import Points
from kg.maps import labels, style
from kg.maps.fonts import fonts_for
from kg.maps.layout import Map

log = logging.getLogger(__name__)

_WIDTH, _HEIGHT, _RADIUS = 920, 800, 330
_CENTRE = np.array([460, 410])
_FRAME = Bbox.from_extents(4, 62, _WIDTH - 4, _HEIGHT - 42)
_LABELS = 30
_APART = 50


def picture(found: Map, kind: str) -> bytes:
    """Draw the map in the format `kind`, which is png or svg."""
    drawing = io.BytesIO()
    with (
        matplotlib.rc_context({"svg.hashsalt": "kg", "svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _drawn(found) if kind == "svg" else figure_of(found)  # its viewer has the fonts
        figure.savefig(drawing, format=kind, dpi=130, metadata={"Date": None})
    return drawing.getvalue()


def figure_of(found: Map) -> Figure:
    """Draw a map with its labels and caption.

    Args:
        found: From `map_of`.

    Returns:
        A matplotlib figure. Its coordinates are points, in which text is measured too.

    Example::

        figure_of(map_of(graph, resolve(graph, "ATC:A10"))).savefig("a10.png")
    """
    families, lacking = fonts_for(["…", *(f"{node.id} {node.name}" for node in found.nodes)])
    nodes = [replace(x, name=None) if lacking & set(x.name or "") else x for x in found.nodes]
    if lacking:
        log.warning(
            f"No installed font has {min(lacking)!r}, so names in that script are left out. "
            "Save the map as .svg or .html, or install a font such as Noto Sans."
        )
    with matplotlib.rc_context({"font.family": families}):
        return _drawn(replace(found, nodes=nodes))


def _drawn(found: Map) -> Figure:
    figure = Figure((_WIDTH / 72, _HEIGHT / 72), dpi=72)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(0, _HEIGHT))
    axes.axis("off")
    nodes, dots = found.nodes, _CENTRE + _RADIUS * found.points
    colours = style.colours(nodes)
    axes.add_patch(Circle(tuple(_CENTRE), _RADIUS, facecolor="#f7f8fa", edgecolor="#b9bdc5"))
    axes.add_collection(
        LineCollection(
            [dots[list(line)] for line in found.lines],
            colors=[colours[child] for child, _ in found.lines],
            linewidths=[1.2 if nodes[child].depth < 3 else 0.3 for child, _ in found.lines],
            alpha=0.35,
        )
    )
    sizes = [style.diameter(node) ** 2 for node in nodes]
    across, up = dots[::-1].T  # the coarse ones are drawn last
    axes.scatter(across, up, sizes[::-1], colours[::-1], linewidths=0.3, ec="white", zorder=3)
    _label(axes, found, dots, colours)
    title = _shortened(f"{nodes[0].id}  {nodes[0].name or ''}", 100)
    axes.text(16, _HEIGHT - 14, title, size=14, weight="bold", va="top", parse_math=False)
    axes.text(16, 12, "\n".join(found.figures.caption()), size=11, color="#50555e")
    return figure


def _label(axes: Axes, found: Map, dots: Points, colours: list[str]) -> None:
    rows = _labelled(found, dots)
    texts = [
        axes.text(
            0,
            0,
            textwrap.fill(_shortened(style.label(found.nodes[row], found.nodes[0]), 90), 28),
            size=(12, 11, 9.5)[min(found.nodes[row].depth, 2)],
            weight="bold" if found.nodes[row].depth < 2 else "normal",
            color=colours[row],
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 1},
            ha="center",
            va="center",
            zorder=4,
            parse_math=False,
            gid=f"label-{row}",
        )
        for row in rows
    ]
    sizes = np.array([text.get_window_extent().size for text in texts])
    for row, text, box in zip(
        rows, texts, labels.place(dots[rows], sizes, dots, _FRAME), strict=True
    ):
        if box is None:
            text.remove()
        else:
            text.set_position((box.x0 + box.width / 2, box.y0 + box.height / 2))
            ends = np.array([dots[row], labels.touch(box, dots[row])])
            axes.plot(*ends.T, color=style.INK, linewidth=0.6, linestyle=":", zorder=2)


def _labelled(found: Map, dots: Points) -> list[int]:
    """Choose the root, its children, and then the largest concepts that stand apart from those."""
    if len(found.nodes) <= _LABELS:
        return style.by_prominence(found.nodes)
    rows: list[int] = []
    for row in style.by_prominence(found.nodes):
        if (
            found.nodes[row].depth < 2
            or np.linalg.norm(dots[rows] - dots[row], axis=1).min() > _APART
        ):
            rows.append(row)
    return rows[:_LABELS]


def _shortened(text: str, width: int) -> str:
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= width else f"{text[: width - 1].rstrip()}…"
