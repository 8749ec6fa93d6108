"""Tables of tens of millions of rows. polars parses a regular file while it is being unpacked."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hcoe.common.progress import progress
from kg.parsing.choices import fold
from kg.parsing.files import MAX_LINE_BYTES, MAX_STREAMED_BYTES, InputFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows
from kg.parsing.table import NULLS, Table
from kg.parsing.text import tidy

BLOCK_BYTES = 2**24

_PIECE_BYTES = 2**18
_SPARE_COLUMNS = 2


class _IrregularError(Exception):
    """Only the table reader can say what the file means, or at which line it is wrong."""


def read(file: InputFile, layout: Layout, skipped: SkippedRows, *, text: bool = False) -> Rows:
    """What `Rows.in_parts` gives, whole. Columns are categories, unless they are to be `text`."""
    kind = pl.String() if text else pl.Categorical()
    types = pl.Schema({"line": pl.UInt32(), **dict.fromkeys(layout.columns, kind)})
    try:
        frame = _tidied(_joined(_scanned(file, layout, types), file), layout)
    except (_IrregularError, pl.exceptions.PolarsError):
        parts = Rows.in_parts(file, layout, skipped)
        frame = _joined((rows.frame.select(types.names()).cast(types) for rows in parts), file)
    return Rows(frame, file, skipped, layout.private)


def as_text(rows: Rows) -> Rows:
    return rows.with_columns(pl.col(pl.Categorical).cast(pl.String))


def positions(categories: pl.Series, ordered: pl.Series) -> NDArray[np.int32]:
    """The place in `ordered` of each of `categories`, or −1."""
    listed = ordered.cast(pl.Categorical)
    numbers, wanted = listed.to_physical().to_numpy(), categories.to_physical()
    lookup = np.full(max(numbers.max(initial=0), cast(int, wanted.max() or 0)) + 1, -1, np.int32)
    lookup[numbers] = np.arange(len(numbers))
    return pl.Series(lookup).gather(wanted).to_numpy(writable=True)


def _joined(parts: Iterator[pl.DataFrame], file: InputFile) -> pl.DataFrame:
    """Of tables that are read side by side, only the main thread's shows its progress."""
    frames, shown = [], threading.current_thread() is threading.main_thread()
    with progress(f"Reading {file.path.name}", None if shown else 0) as advance:
        for part in parts:
            frames.append(part)
            advance(len(part))
    return pl.concat(frames, rechunk=False)


def _scanned(file: InputFile, layout: Layout, types: pl.Schema) -> Iterator[pl.DataFrame]:
    """A regular file is UTF-8, starts with its header, and has a row on each line."""
    table = Table(file, layout)
    header, width = table.header, len(table.header.cells)
    if type(file) is not InputFile or header.line != 1 or b"\0" in file.start:
        raise _IrregularError
    schema = dict.fromkeys(map(str, range(width + _SPARE_COLUMNS)), pl.String)
    own = {name: pl.col(str(place)) for name, place in table.positions.items()}
    cells = {name: own.get(name, pl.lit("")).cast(types[name]) for name in layout.columns}
    # polars passes over the cells that it is not asked for, so it is asked for those too many.
    spare = pl.any_horizontal(pl.col(list(schema)[width:]) != "")
    odd = spare | pl.all_horizontal(cell == "" for cell in own.values())
    heading, line = header.delimiter.join(schema).encode() + b"\n", 1
    for block, lines in _ahead(_whole_lines(file, heading, header.delimiter, width)):
        scan = pl.scan_csv(
            block, separator=header.delimiter, schema=schema, empty_string_is_null=False
        )
        part = scan.select(**cells, odd=odd).collect(engine="streaming")
        if len(part) != lines or part["odd"].any():
            raise _IrregularError
        yield part.drop("odd").with_row_index("line", line).slice(line == 1)
        line += lines


def _whole_lines(
    file: InputFile, heading: bytes, delimiter: str, width: int
) -> Iterator[tuple[bytes, int]]:
    """Blocks that end where a line does, each below the `heading` and with its number of lines."""
    pieces: list[bytes] = []
    size = lines = unended = 0
    # Small pieces are counted while they are still in the processor's cache.
    for piece in file.blocks(MAX_STREAMED_BYTES, min(_PIECE_BYTES, BLOCK_BYTES)):
        end, size = piece.rfind(b"\n") + 1, size + len(piece)
        lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        unended = len(piece) - end if end else unended + len(piece)
        if unended > MAX_LINE_BYTES:
            raise _IrregularError
        if end and size >= BLOCK_BYTES:
            yield b"".join((heading, *pieces, piece[:end])), lines
            pieces, piece, size, lines = [], piece[end:], 0, 0
        pieces.append(piece)
    if rest := b"".join(pieces):
        if unended and rest[-unended:].count(delimiter.encode()) != width - 1:
            raise _IrregularError
        yield heading + rest, lines + bool(unended)


def _ahead(items: Iterator[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
    """Gets the next item on another core, while this one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _tidied(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Only distinct cells that are more than a plain number or date are looked at."""
    texts = pl.col(pl.String).implode(), pl.col(pl.Categorical).unique().cast(pl.String).implode()
    listed = frame.select(texts)
    for column, headers in layout.columns.items():
        cells, kind = listed[column][0], frame[column].dtype
        odd = cells.filter(~cells.str.contains(r"^([0-9-]+( [0-9:]+)?)?$")).unique()
        if odd.str.contains(r'["\r]|^\s+$').any() or _has_header(odd, headers):
            raise _IrregularError
        tidied = pl.select(tidy(pl.lit(odd)).replace(NULLS, "")).to_series()
        if (changed := odd != tidied).any():
            text = (
                pl.col(column).cast(pl.String).replace(odd.filter(changed), tidied.filter(changed))
            )
            frame = frame.with_columns(text.cast(kind))
    return frame


def _has_header(cells: pl.Series, headers: tuple[str, ...]) -> bool:
    """As a file has where two were joined."""
    folded = cells.str.replace_all(r"[\W_]", "").str.to_lowercase()
    return bool(folded.is_in(list(map(fold, headers))).any())
