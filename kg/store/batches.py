"""Splits work on many rows into transactions that are no larger than the server can hold."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, Self, TypeVar

from hcoe.common.progress import progress
from kg.store.connection import Graph
from kg.store.faults import DeadlockError, TooLargeError

log = logging.getLogger(__name__)

_WRITERS = 2


class _Sliceable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Self: ...


Part = TypeVar("Part", bound=_Sliceable)
Result = TypeVar("Result")


class Batches:
    """A batch size, which halves for good whenever the server runs out of memory."""

    def __init__(self, size: int) -> None:
        self.size = size

    def run(self, work: Callable[[Part], Result], rows: Part) -> list[Result]:
        """Call `work` on each batch of `rows`, and return the results in order."""
        results, start = [], 0
        while batch_size := len(batch := rows[start : start + self.size]):
            try:
                results.append(work(batch))
                start += batch_size
            except DeadlockError:
                continue
            except TooLargeError:
                if batch_size == 1:
                    raise
                self.size = min(self.size, batch_size // 2)
                log.info(f"Neo4j is short of memory: going on with {self.size:,} rows at a time")
        return results

    def write(self, work: Callable[[Part], object], parts: Sequence[Part], activity: str) -> None:
        """Call `work` from two threads, showing progress. No batch has rows of two `parts`."""
        shares = [
            part[start : start + self.size]
            for part in parts
            for start in range(0, len(part), self.size)
        ]
        writers = ThreadPoolExecutor(_WRITERS)
        try:
            with progress(activity, sum(map(len, parts))) as advance:
                done = writers.map(lambda share: self.run(work, share), shares)
                for share, _ in zip(shares, done, strict=True):
                    advance(len(share))
        finally:
            writers.shutdown(cancel_futures=True)


class _Unlogged(list[Any]):
    """The driver spells each parameter out for its log, even if that is off, which is slow."""

    def __repr__(self) -> str:
        return f"[{len(self)} rows]"


def write_rows(graph: Graph, name: str, rows: list[Any], activity: str, size: int = 2000) -> None:
    """Run the statement `name` on all `rows`, as $rows, `size` at a time."""
    Batches(size).write(lambda batch: graph.write(name, rows=_Unlogged(batch)), [rows], activity)
