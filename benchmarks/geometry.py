"""The default recipe in the ball and in Euclidean space, in six sizes, with three seeds.

It draws docs/images/geometry.png too. Each geometry has a process and a core of its own.
"""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from graphs import GOLD, files, real_graph
from matplotlib.figure import Figure
from scratch import measure, print_table

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "geometry.png"
DIMENSIONS = 8, 16, 32, 64, 128, 256
GEOMETRIES = {"poincare": "Ball", "euclidean": "Euclidean"}
TESTS = {
    "Comorbid pairs, AUROC": ("comorbidity", "auroc"),
    "EHR-RelB, Spearman × 100": ("relatedness", "spearman"),
    "Indications, Recall@10": ("indications", "recall_at_10"),
    "PharmacotherapyDB, Recall@10": ("treatments", "recall_at_10"),
    "PheCodes, F1": ("ccs_to_phecode", "f1"),
    "ICD category, Hits@1": ("placement_icd_category", "hits_at_1"),
    "CCS category, Hits@1": ("placement_ccs_category", "hits_at_1"),
    "ATC class, Hits@1": ("placement_atc_class", "hits_at_1"),
}

Figures = dict[str, list[list[float]]]
"""By test: for each dimension, each seed's figure."""


def measured(geometry: str) -> Figures:
    options = [word for size in DIMENSIONS for word in ("--dimension", size)]
    options += [word for seed in range(3) for word in ("--seed", seed)]
    options += ["--recipe", "default", "--geometry", geometry, "--gold", *files(GOLD)]
    with tempfile.TemporaryDirectory() as out:
        tests = measure("evaluate", "relations", *options, "--validation", "--out", out)[2]
    found: Figures = {}
    for title, (key, figure) in TESTS.items():
        results = tests["tests"][key]["results"]
        names = ("default" if size == 256 else f"default, {size}-d" for size in DIMENSIONS)
        served = (results.get(f"{name}, no path sum", results[name]) for name in names)
        found[title] = [row["figures"][figure]["by_seed"] for row in served]
    return found


def draw(figures: dict[str, Figures]) -> None:
    picture = Figure(figsize=(12, 5.5), layout="constrained")
    for axes, title in zip(picture.subplots(2, 4, sharex=True).flat, TESTS, strict=True):
        for (geometry, label), style in zip(GEOMETRIES.items(), ("o-", "s--"), strict=True):
            seeds = figures[geometry][title]
            axes.plot(DIMENSIONS, list(map(fmean, seeds)), style, label=label, markersize=4)
            axes.fill_between(DIMENSIONS, list(map(min, seeds)), list(map(max, seeds)), alpha=0.2)
        axes.set_xscale("log", base=2)
        axes.set_xticks(DIMENSIONS, map(str, DIMENSIONS))
        axes.set_title(title, fontsize=10)
    picture.axes[0].legend()
    picture.supxlabel("Dimensions. Lines are the mean of three seeds, and bands their range.")
    picture.savefig(PICTURE, dpi=90)


def main() -> None:
    with real_graph("discharges"), ThreadPoolExecutor() as pool:
        os.environ["OMP_NUM_THREADS"] = "1"
        figures = dict(zip(GEOMETRIES, pool.map(measured, GEOMETRIES), strict=True))
    draw(figures)
    rows = [
        (
            title,
            *(
                " / ".join(f"{fmean(seeds):.1f}" for seeds in both)
                for both in zip(*(own[title] for own in figures.values()), strict=True)
            ),
        )
        for title in TESTS
    ]
    print_table(("Ball / Euclidean", *map(str, DIMENSIONS)), rows)


if __name__ == "__main__":
    main()
