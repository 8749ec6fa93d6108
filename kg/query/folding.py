"""Fills a ranking whose variants are folded. This needs no database."""

from collections.abc import Callable, Sequence

from kg.common.limits import MAX_K
from kg.terminology.variants import Row, fold_variants

WIDENING = 6
"""How many times as many to ask for, when too few of the nearest are of use."""


def folded(
    ranked: Callable[[int], list[Row]], k: int, origins: Sequence[tuple[str, str | None]] = ()
) -> tuple[list[Row], int]:
    """Ask `ranked` for more rows until `k` are left once variants are folded.

    Returns them, and how many variants of `origins` were left out.
    """
    asked = k
    while True:
        rows = ranked(asked)
        distinct = fold_variants(rows, origins)
        if len(distinct) >= k or len(rows) < asked or asked == MAX_K:
            return distinct[:k], len(rows) - sum(1 + row["variants"] for row in distinct)
        asked = min(MAX_K, asked * WIDENING)
