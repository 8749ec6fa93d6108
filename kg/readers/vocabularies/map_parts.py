"""Maps that need several targets at once, in the GEMs' terms, which serve for every source.

A `scenario` is one complete translation of a code. It takes one target from each of its choice
lists. So the targets of one `choice_list` are alternatives, and those of different ones companions.
"""

import polars as pl


def part_of_map(
    combination: pl.Expr, choice_list: pl.Expr, scenario: pl.Expr | int = 1
) -> dict[str, pl.Expr]:
    """Give the properties of a MAPS_TO edge. A target that is enough by itself has no numbers."""
    return {
        "combination": combination,
        "scenario": pl.when(combination).then(scenario).cast(pl.Int64),
        "choice_list": pl.when(combination).then(choice_list).cast(pl.Int64),
    }
