"""Says in a few sentences what a study found."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from kg.analysis.pairs import FREQUENT_ABOVE

_NPMI = (
    "NPMI is normalised pointwise mutual information: 1 if two concepts are never apart, 0 if they "
    "meet by chance, and below 0 if they meet less."
)
_STRENGTHS = (
    (0.1, "So names tell next to nothing of what occurs together."),
    (0.3, "So concepts with similar names occur together a little {}."),
    (0.5, "So concepts with similar names occur together {}, with many exceptions."),
    (1, "So concepts with similar names occur together far {}."),
)
"""What a correlation of up to each size means."""


def findings(facts: dict[str, Any], tables: dict[str, pl.DataFrame]) -> Iterator[str]:
    """Yield the sentences for which the study has figures. They name nothing that is rare."""
    size = f"The {facts['notes']['all']:,} notes or visits hold {facts['concepts']:,} concepts."
    for top in tables["concepts"].head(1).to_dicts():
        size += f" The most frequent is {_named(top)}, in {top['notes']:,}."
    yield size
    for pair in tables["most_together"].head(1).to_dicts():
        yield f"{_both(pair)} occur together most: {pair['count']:,} times."
    strongest = "".join(
        f"Of the pairs that meet over {FREQUENT_ABOVE} times, {_both(pair)} are most closely tied, "
        f"with an NPMI of {pair['npmi']:.2f}. "
        for pair in tables["most_associated"].head(1).to_dicts()
    )
    yield strongest + _NPMI
    yield from _on_meaning(facts, tables["correlations"])
    yield from _on_distance(tables["correlations"])
    quality = tables["suggestion_quality"].filter(metric="recall_at_10")
    if recall := dict(quality.select("method", "value").rows()):
        yield (
            f"A concept that is hidden from a note is among ten suggestions in "
            f"{recall['default']:.0f}% of cases, and among the ten most frequent in "
            f"{recall['popularity']:.0f}%."
        )


def _on_meaning(facts: dict[str, Any], correlations: pl.DataFrame) -> Iterator[str]:
    """Read the correlation of the common pairs, since a rare pair's NPMI says little."""
    main = correlations.filter(stratum="all", measure="cosine", among="common").drop_nulls()
    for count, spearman in main.select("pairs", "spearman").rows():
        meaning = next(text for most, text in _STRENGTHS if abs(round(spearman, 2)) <= most)
        yield (
            f"Over the {count:,} pairs in {facts['min_count']} or more {facts['unit']}, NPMI and "
            f"the similarity of the two names have a rank correlation of {spearman:z.2f}, where 1 "
            f"is full agreement and 0 none. {meaning.format('more' if spearman > 0 else 'less')}"
        )


def _on_distance(correlations: pl.DataFrame) -> Iterator[str]:
    main = correlations.filter(stratum="all", measure="distance", among="common").drop_nulls()
    for count, spearman in main.select("pairs", "spearman").rows():
        yield (
            f"NPMI and the distance between the learned vectors have a rank correlation of "
            f"{spearman:z.2f}, over {count:,} pairs. Below 0, concepts that lie nearer occur "
            "together more."
        )


def _named(row: dict[str, Any], end: str = "") -> str:
    key, name = row[f"{end}id"], row[f"{end}name"]
    return f"{name} ({key})" if name else str(key)


def _both(pair: dict[str, Any]) -> str:
    return f"{_named(pair, 'first_')} and {_named(pair, 'second_')}"
