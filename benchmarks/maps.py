"""The figures of `kg plot`. The first map is the README's."""

import tempfile
from pathlib import Path

from graphs import real_graph
from scratch import measure, print_table

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "endocrine.png"
MAPS = {
    ("everything", "default"): ("CCSDX:M3", "ATC:C", "HP:0000118"),
    ("benchmark", "paper"): ("CCSDX:M3",),
}


def main() -> None:
    rows = []
    for (name, recipe), codes in MAPS.items():
        with real_graph(name, recipe), tempfile.TemporaryDirectory() as folder:
            for code in codes:
                out = Path(folder, "map.png") if rows else PICTURE
                seconds, _, found = measure("plot", code, "--out", out, "--yes")
                shown = f"{found['shown']:,} of {found['embedded']:,}"
                kept, radial = found["neighbour_preservation"], found["depth_radius_correlation"]
                rows.append(
                    (
                        f"`{code}`",
                        name,
                        recipe,
                        shown,
                        f"{kept:.0%}",
                        f"{radial:.2f}" + " (by construction)" * (recipe == "default"),
                        round(seconds),
                    )
                )
    figures = "Ten nearest kept", "Depth against radius in the ball", "Seconds"
    print_table(("Subtree", "Graph", "Recipe", "Concepts", *figures), rows)


if __name__ == "__main__":
    main()
