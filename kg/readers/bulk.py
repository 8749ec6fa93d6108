"""Tables of tens of millions of rows. polars parses a regular file while it is being unpacked."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hcoe.progress import progress
from kg.readers.files import MAX_LINE_BYTES, MAX_STREAMED_BYTES, InputFile
from kg.readers.layout import Layout, fold
from kg.readers.rows import Ledger, Rows
from kg.readers.table import NULLS, Table
from kg.readers.text import tidy

BLOCK_BYTES = 2**23


class _IrregularError(Exception):
    """Only the table reader can say what the file means, or at which line it is wrong."""


def read(file: InputFile, layout: Layout, ledger: Ledger) -> Rows:
    """What `Rows.in_parts` gives, whole, with each column as categories."""
    try:
        frame = _tidied(_joined(_scanned(file, layout), file, layout), layout)
    except (_IrregularError, pl.exceptions.PolarsError):
        frame = _joined((rows.frame for rows in Rows.in_parts(file, layout, ledger)), file, layout)
    return Rows(frame, file, ledger, layout.private)


def as_text(rows: Rows) -> Rows:
    return rows.with_columns(pl.col(pl.Categorical).cast(pl.String))


def positions(categories: pl.Series, ordered: pl.Series) -> NDArray[np.int32]:
    """The place in `ordered` of each of `categories`, or −1."""
    listed = ordered.cast(pl.Categorical)
    numbers, wanted = (column.to_physical().to_numpy() for column in (listed, categories))
    lookup = np.full(max(numbers.max(initial=0), wanted.max(initial=0)) + 1, -1, np.int32)
    lookup[numbers] = np.arange(len(numbers))
    return np.take(lookup, wanted)


def _joined(parts: Iterator[pl.DataFrame], file: InputFile, layout: Layout) -> pl.DataFrame:
    types = {"line": pl.UInt32(), **dict.fromkeys(layout.columns, pl.Categorical())}
    frames = [pl.DataFrame(schema=types)]
    with progress(f"Reading {file.path.name}", None) as advance:
        for part in parts:
            frames.append(part.select(pl.col(name).cast(kind) for name, kind in types.items()))
            advance(len(part))
    return pl.concat(frames, rechunk=False)


def _scanned(file: InputFile, layout: Layout) -> Iterator[pl.DataFrame]:
    """A regular file is UTF-8, starts with its header, and has a row on each line."""
    table = Table(file, layout)
    header = table.header
    if type(file) is not InputFile or header.line != 1 or b"\0" in file.start:
        raise _IrregularError
    schema = {str(number): pl.String for number in range(len(header.cells))}
    cells = {
        name: pl.nth(table.positions[name]).fill_null("") if name in table.positions else pl.lit("")
        for name in layout.columns
    }
    line = 1
    for block, lines in _ahead(_whole_lines(file, header.delimiter, len(schema))):
        # With only some columns asked for, polars would not notice a row that has too many.
        part = pl.read_csv(block, has_header=False, separator=header.delimiter, schema=schema)
        if len(part) != lines:
            raise _IrregularError
        filled = pl.any_horizontal(pl.all().is_not_null())
        part = part.select(**cells, line=pl.int_range(line, line + lines), filled=filled)
        yield part.filter("filled").slice(line == 1)
        line += lines


def _whole_lines(file: InputFile, delimiter: str, width: int) -> Iterator[tuple[bytes, int]]:
    """Blocks that end where a line does, each with its number of lines."""
    rest = b""
    for block in file.blocks(MAX_STREAMED_BYTES, size=BLOCK_BYTES):
        end = block.rfind(b"\n") + 1
        if end:
            lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            yield b"".join((rest, memoryview(block)[:end])), int(lines)
        rest = block[end:] if end else rest + block
        if len(rest) > MAX_LINE_BYTES:
            raise _IrregularError
    if rest:
        if rest.count(delimiter.encode()) != width - 1:
            raise _IrregularError
        yield rest, 1


def _ahead(items: Iterator[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
    """Gets the next item on another core, while this one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _tidied(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Each distinct cell is looked at once."""
    for column, headers in layout.columns.items():
        cells = frame.select(pl.col(column).unique().cast(pl.String).alias("cell"))
        odd = cells.filter(pl.col("cell").str.contains(r"^[^0-9]|[^!#-~] ?$|[^ !#-~]|  "))
        if odd["cell"].str.contains('["\r]').any() or _has_header(odd["cell"], headers):
            raise _IrregularError
        odd = odd.with_columns(tidy=tidy(pl.col("cell")).replace(NULLS, ""))
        if len(changed := odd.filter(pl.col("cell") != pl.col("tidy"))):
            text = pl.col(column).cast(pl.String).replace(changed["cell"], changed["tidy"])
            frame = frame.with_columns(text.cast(pl.Categorical))
    return frame


def _has_header(cells: pl.Series, headers: tuple[str, ...]) -> bool:
    """As a file has where two were joined."""
    folded = cells.str.replace_all(r"[\W_]", "").str.to_lowercase()
    return bool(folded.is_in(list(map(fold, headers))).any())
