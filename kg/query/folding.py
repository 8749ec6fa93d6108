"""Fills a ranking of which only some rows are kept. This needs no database."""

from collections.abc import Callable, Sequence
from typing import Any

from kg.common.limits import MAX_K
from kg.terminology.variants import variant_key

Rows = list[dict[str, Any]]

_WIDENING = 6


def widened(
    ranked: Callable[[int], Rows], asked: int, keep: Callable[[Rows], Rows], k: int
) -> tuple[Rows, Rows]:
    """Ask `ranked` for `asked` rows, then more until `keep` leaves `k`. Return all, and those."""
    while True:
        kept = keep(rows := ranked(asked))
        if len(kept) >= k or len(rows) < asked or asked == MAX_K:
            return rows, kept
        asked = min(MAX_K, asked * _WIDENING)


def folded(
    ranked: Callable[[int], Rows], k: int, origins: Sequence[tuple[str, str | None]] = ()
) -> tuple[Rows, int]:
    """Return `k` rows, each the first of a set of variants, with the number of other `variants`.

    The variants of `origins`, which are (id, name) pairs, are left out, and their number returned.
    """
    own = {variant_key(*origin) for origin in origins}

    def fold(rows: Rows) -> Rows:
        groups: dict[str, Rows] = {}
        for row in rows:
            if (key := variant_key(row["id"], row["name"])) not in own:
                groups.setdefault(key, []).append(row)
        return [same[0] | {"variants": len(same) - 1} for same in groups.values()]

    rows, distinct = widened(ranked, k, fold, k)
    return distinct[:k], len(rows) - sum(1 + row["variants"] for row in distinct)
