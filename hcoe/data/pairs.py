"""Sets of (row, column) pairs, held as sorted keys so that look-ups and draws vectorise."""

import torch
from torch import Generator, Tensor

NONE = -1
"""What a draw gives where there is nothing to draw."""


class PairSet:
    """A set that is made from a tensor of 2 × pairs, with rows and columns below `size`."""

    def __init__(self, pairs: Tensor, size: int) -> None:
        self.size = size
        keys: Tensor = (pairs[0] * size + pairs[1]).unique()
        self.count = torch.bincount(keys // size, minlength=size)
        self.start = self.count.cumsum(0) - self.count
        # A key less its rank in its row is the number of absent columns before it.
        self._gaps = keys - (torch.arange(len(keys)) - self.start[keys // size])
        self._keys = torch.cat([keys, torch.tensor([size * size])])  # no search runs off the end

    def contains(self, rows: Tensor, columns: Tensor) -> Tensor:
        """Tell whether each pair is in the set. One with a negative column is not."""
        keys = rows * self.size + columns
        return (self._keys[torch.searchsorted(self._keys, keys)] == keys) & (columns >= 0)

    def draw_present(self, rows: Tensor, generator: Generator) -> Tensor:
        """Draw a uniform column of each row. A row with none gives itself."""
        position = self.start[rows] + _below(self.count[rows], generator)
        return torch.where(self.count[rows] > 0, self._keys[position] % self.size, rows)

    def draw_other(self, rows: Tensor, columns: Tensor, generator: Generator) -> Tensor:
        """Draw a column of each row other than the given one, which stays if it is alone."""
        position = self.start[rows] + _below(self.count[rows] - 1, generator)
        position += (self._keys[position] >= rows * self.size + columns) & (self.count[rows] > 1)
        return torch.where(self.count[rows] > 1, self._keys[position] % self.size, columns)

    def draw_absent(self, rows: Tensor, generator: Generator) -> Tensor:
        """Draw a uniform column that each row lacks, exactly and with no rejection loop."""
        absent = self.size - self.count[rows]
        rank = _below(absent, generator)
        skipped = torch.searchsorted(self._gaps, rows * self.size + rank, right=True)
        return torch.where(absent > 0, rank + skipped - self.start[rows], NONE)


class WeightedPairs:
    """Draws a row's columns in proportion to their weights. `total` is each row's weight."""

    def __init__(self, pairs: Tensor, weights: Tensor, size: int) -> None:
        order = pairs[0].argsort(stable=True)
        self._columns = pairs[1, order]
        self._reach = weights.double()[order].cumsum(0)
        self.total = torch.bincount(pairs[0], weights.double(), minlength=size)
        count = torch.bincount(pairs[0], minlength=size)
        self._last = count.cumsum(0) - 1
        self._first = self._last - count + 1

    def draw(self, rows: Tensor, generator: Generator) -> Tensor:
        """Draw a column for each of `rows`, all of which must have one."""
        uniform = torch.rand(len(rows), generator=generator, dtype=torch.float64)
        first, last = self._first[rows], self._last[rows]
        position = torch.searchsorted(self._reach, self._reach[last] - uniform * self.total[rows])
        return self._columns[position.clamp(first, last)]


def _below(limits: Tensor, generator: Generator) -> Tensor:
    uniform = torch.rand(len(limits), generator=generator, dtype=torch.float64)
    return (uniform * limits.clamp(min=0)).long()


def matches(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """Return every i and j with left[i] == right[j]."""
    ordered, order = right.sort(stable=True)
    start = torch.searchsorted(ordered, left.contiguous())
    count = torch.searchsorted(ordered, left.contiguous(), right=True) - start
    i = torch.repeat_interleave(count)
    return i, order[start[i] + torch.arange(len(i)) - (count.cumsum(0) - count)[i]]
