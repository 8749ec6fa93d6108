"""Studies all pairs of a stratum in one pass. A rare pair counts only towards totals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats

from hcoe.common.arrays import Integers
from kg.analysis.measures import Bins, Measure
from kg.cooccurrence.counts import Counts
from kg.cooccurrence.edges import Withheld

RARE_BELOW, FREQUENT_ABOVE = 5, 15
"""The paper's bands, in notes."""
BANDS = ("rare", "between", "frequent")
NPMI_BINS = Bins(-1, 1, 80)

MAX_CORRELATED = 3_000_000
"""The most pairs in a correlation. They are drawn at random."""
MAX_NAMED = 1_000_000
"""The most pairs that are named. Those in the most notes are kept."""


@dataclass(frozen=True)
class PairStudy:
    """The figures of one stratum's pairs.

    `once` of all `pairs` are in one note, and `common` have enough patients to be named. `named`
    has positions of concepts as `first` and `second`.
    """

    pairs: int
    once: int
    common: int
    named: pl.DataFrame
    npmi_histogram: pl.DataFrame
    joint: pl.DataFrame
    correlations: pl.DataFrame


class _Lowest:
    """The rows with the lowest `key` so far, in bounded memory."""

    def __init__(self, most: int, empty: pl.DataFrame) -> None:
        self._most, self._parts, self._bar = most, [empty], np.inf

    def add(self, rows: pl.DataFrame) -> None:
        self._parts.append(rows.filter(pl.col("key") <= self._bar))
        if sum(map(len, self._parts)) > 2 * self._most:
            self._parts = [self.rows()]
            self._bar = self._parts[0]["key"][-1]

    def rows(self) -> pl.DataFrame:
        table = pl.concat(self._parts, how="vertical_relaxed")
        return table.sort("key", maintain_order=True).head(self._most)


def study_pairs(
    counts: Counts, measures: Sequence[Measure], min_count: int, label: str, withheld: Withheld
) -> PairStudy:
    numbers = dict.fromkeys(("first", "second", "count", "support"), pl.Int32)
    values = dict.fromkeys(("npmi", *(measure.name for measure in measures), "key"), pl.Float64)
    empty = pl.DataFrame(schema={**numbers, **values})
    sample, named = _Lowest(MAX_CORRELATED, empty), _Lowest(MAX_NAMED, empty)
    histogram = np.zeros((len(BANDS), NPMI_BINS.count), np.int64)
    joint = [np.zeros((NPMI_BINS.count, measure.bins.count), np.int64) for measure in measures]
    chance, once, common = np.random.default_rng(0), 0, 0
    for block in filter(len, counts.pairs(label)):
        npmi = counts.npmi(block)
        row = NPMI_BINS.of(npmi)
        _tally(histogram, np.digitize(block.count, [RARE_BELOW, FREQUENT_ABOVE + 1]), row)
        measured = {measure.name: measure.of(block) for measure in measures}
        for measure, cells in zip(measures, joint, strict=True):
            known = ~np.isnan(value := measured[measure.name])
            _tally(cells, row[known], measure.bins.of(value[known]))
        table = pl.DataFrame({**vars(block), "npmi": npmi, **measured})
        sample.add(table.with_columns(key=chance.random(len(block))))
        nameable = table.filter(pl.col("support") >= min_count)
        shown = nameable.filter(~withheld(block[block.support >= min_count]))
        named.add(shown.with_columns(key=-pl.col("count")))
        once, common = once + int((block.count == 1).sum()), common + len(nameable)
    return PairStudy(
        int(histogram.sum()),
        once,
        common,
        named.rows().drop("key").fill_nan(None),
        _histogram_table(histogram),
        pl.concat(map(_joint_table, measures, joint)),
        _correlations(sample.rows().fill_nan(None), measures, min_count),
    )


def _tally(cells: Integers, rows: Integers, columns: Integers) -> None:
    cells += np.bincount(rows * cells.shape[1] + columns, minlength=cells.size).reshape(cells.shape)


def _histogram_table(histogram: Integers) -> pl.DataFrame:
    band, row = histogram.nonzero()
    edges = NPMI_BINS.edges()
    columns = {"npmi_low": edges[row], "npmi_high": edges[row + 1], "pairs": histogram[band, row]}
    return pl.DataFrame({"band": pl.Series(BANDS).gather(band), **columns})


def _joint_table(measure: Measure, cells: Integers) -> pl.DataFrame:
    row, column = cells.nonzero()
    npmi, own = NPMI_BINS.edges(), measure.bins.edges()
    across = {"npmi_low": npmi[row], "npmi_high": npmi[row + 1]}
    up = {"low": own[column], "high": own[column + 1]}
    table = pl.DataFrame({**across, **up, "pairs": cells[row, column]})
    return table.select(pl.lit(measure.name).alias("measure"), pl.all())


def _correlations(
    sample: pl.DataFrame, measures: Sequence[Measure], min_count: int
) -> pl.DataFrame:
    """Correlate NPMI with each measure: null for under three pairs, or a side that is constant."""
    rows = []
    for measure in measures:
        known = sample.drop_nulls(measure.name)
        common = known.filter(pl.col("support") >= min_count)
        for among, pairs in (("all", known), ("common", common)):
            sides = pairs.select(pl.col("npmi", measure.name).round(9)).to_numpy().T
            defined = len(pairs) > 2 and np.ptp(sides, axis=1).min() > 1e-6
            tests = (stats.pearsonr, stats.spearmanr)
            figures = [float(test(*sides).statistic) if defined else None for test in tests]
            rows.append((measure.name, among, len(pairs), *figures))
    texts = dict.fromkeys(("measure", "among"), pl.String)
    schema = {**texts, "pairs": pl.Int64, "pearson": pl.Float64, "spearman": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")
