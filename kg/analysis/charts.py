"""Draws the report's pictures, each as a data address. They hold no user's text."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from kg.analysis.pairs import FREQUENT_ABOVE, RARE_BELOW
from kg.common.templates import picture_address

CLUSTER_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#6b6b6b",
    "#8c6d1f",
)
_BLUE, _ORANGE = CLUSTER_COLOURS[:2]
_TITLES = {"all": "All notes", "early": "Early notes", "late": "Late notes"}
_AXES = {"cosine": "Cosine similarity of the names", "distance": "Hyperbolic distance"}


def frequencies(table: pl.DataFrame) -> str:
    figure, (axes,) = _figure(1, (5.2, 3.8))
    falling = table.sort("notes", descending=True)
    axes.stairs(falling["notes"], [1, *(falling["concepts"].cum_sum() + 1)], baseline=None, lw=2)
    axes.set(xscale="log", yscale="log", xlabel="Concepts, by rank", ylabel="Notes")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter("{x:,.0f}")
        axis.set_minor_formatter(NullFormatter())
    return _address(figure)


def npmi_histograms(table: pl.DataFrame, strata: Sequence[str]) -> str:
    """Draw each band as shares of its own pairs, since there are far more rare ones."""
    figure, panels = _figure(len(strata))
    bands = (
        ("rare", f"under {RARE_BELOW} notes", _BLUE),
        ("frequent", f"over {FREQUENT_ABOVE} notes", _ORANGE),
    )
    for stratum, axes in zip(strata, panels, strict=True):
        for band, meaning, colour in bands:
            bins = table.filter(stratum=stratum, band=band)
            total = int(bins["pairs"].sum())
            label = f"{band}, {meaning}: {total:,}"
            shares = 100 * bins["pairs"] / max(1, total)
            _bars(axes, bins["npmi_low"], bins["npmi_high"], shares, colour, label)
        axes.set(title=_TITLES[stratum], xlabel="NPMI", ylabel="% of the band's pairs")
        axes.margins(y=0.3)
        legend = axes.legend(frameon=False, fontsize="small", loc="upper right")
        for patch, (_, _, colour) in zip(legend.get_patches(), bands, strict=True):
            patch.set(color=colour, alpha=0.65)
    return _address(figure)


def cosine_histogram(table: pl.DataFrame) -> str:
    figure, (axes,) = _figure(1)
    _bars(axes, table["low"], table["high"], table["pairs"], _BLUE)
    axes.set(xlabel=_AXES["cosine"], ylabel="Pairs")
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    return _address(figure)


def joint(table: pl.DataFrame, measure: str, strata: Sequence[str]) -> str:
    """Draw the paper's scatter plot as a grid of totals, so that no rare pair is a point."""
    figure, panels = _figure(len(strata))
    across, up = _edges(table["npmi_low"], table["npmi_high"]), _edges(table["low"], table["high"])
    scale = LogNorm(1, max(10, *table["pairs"]))
    for stratum, axes in zip(strata, panels, strict=True):
        bins = table.filter(stratum=stratum).select(
            x=(pl.col("npmi_low") + pl.col("npmi_high")) / 2,
            y=(pl.col("low") + pl.col("high")) / 2,
            pairs="pairs",
        )
        cells, _, _ = np.histogram2d(bins["x"], bins["y"], [across, up], weights=bins["pairs"])
        mesh = axes.pcolormesh(across, up, cells.T, norm=scale, cmap="viridis_r", rasterized=True)
        axes.set(title=_TITLES[stratum], xlabel="NPMI", ylabel=_AXES[measure])
    figure.colorbar(mesh, label="Pairs", format="{x:,.0f}")
    return _address(figure)


def clusters(picture: pl.DataFrame) -> str:
    figure = Figure(figsize=(7.5, 6))
    axes = figure.add_axes((0, 0, 1, 1))
    colours = [CLUSTER_COLOURS[number - 1] for number in picture["cluster"]]
    size = np.clip(20_000 / len(picture), 5, 50)
    axes.scatter(picture["x"], picture["y"], s=size, c=colours, linewidths=0, rasterized=True)
    for number, x, y in picture.group_by("cluster").median().sort("cluster").iter_rows():
        box = {"boxstyle": "circle", "fc": "white", "ec": CLUSTER_COLOURS[number - 1], "lw": 2}
        axes.text(x, y, str(number), ha="center", va="center", weight="bold", bbox=box)
    axes.set_axis_off()
    return _address(figure)


def _edges(low: pl.Series, high: pl.Series) -> list[float]:
    """Return the edges of all bins from the lowest that is filled to the highest."""
    start, stop = min(low), max(high)
    return list(np.linspace(start, stop, round((stop - start) / (high[0] - low[0])) + 1))


def _bars(
    axes: Axes, low: pl.Series, high: pl.Series, heights: pl.Series, colour: str, label: str = ""
) -> None:
    axes.bar(low, heights, high - low, align="edge", color=colour, alpha=0.65, label=label)


def _figure(panels: int, size: tuple[float, float] | None = None) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=size or (6 if panels == 1 else 11, 3.8), layout="constrained")
    (row,) = figure.subplots(1, panels, sharex=True, sharey=True, squeeze=False)
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, list(row)


def _address(figure: Figure) -> str:
    for axes in figure.axes:
        if axes.get_shared_y_axes().get_siblings(axes)[1:]:
            axes.label_outer()
    return picture_address(figure)
