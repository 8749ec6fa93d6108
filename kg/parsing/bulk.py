"""A faster reader for tables of tens of millions of rows, parsed by polars as they unpack."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kg.parsing.choices import fold
from kg.parsing.files import MAX_LINE_BYTES, MAX_STREAMED_BYTES, InputFile
from kg.parsing.grids import ParquetFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows
from kg.parsing.table import NULLS, TableReader, with_progress
from kg.parsing.text import tidy

BLOCK_BYTES = 2**24

_PIECE_BYTES = 2**18
_PARQUET_ROWS = 2**20
_SPARE_COLUMNS = 2


class _IrregularError(Exception):
    """The file needs the table reader, to say what it means or at which line it is wrong."""


def read(file: InputFile, layout: Layout, skipped: SkippedRows, *, text: bool = False) -> Rows:
    """Read all that `Rows.in_parts` gives. Columns are categories, unless they are to be `text`."""
    kind = pl.String() if text else pl.Categorical()
    types = pl.Schema({"line": pl.UInt32(), **dict.fromkeys(layout.columns, kind)})
    try:
        parts = with_progress(_scanned(TableReader(file, layout), types), file)
        frame = _tidied(pl.concat(parts, rechunk=False), layout)
    except (_IrregularError, pl.exceptions.PolarsError):
        slow = Rows.in_parts(file, layout, skipped)
        frame = pl.concat(
            (rows.frame.select(types.names()).cast(types) for rows in slow), rechunk=False
        )
    return Rows(frame, file, skipped, layout.private)


def as_text(rows: Rows) -> Rows:
    return rows.with_columns(pl.col(pl.Categorical).cast(pl.String))


def positions(categories: pl.Series, ordered: pl.Series) -> NDArray[np.int32]:
    """Find the place in `ordered` of each of `categories`, or −1."""
    listed = ordered.cast(pl.Categorical)
    numbers, wanted = listed.to_physical().to_numpy(), categories.to_physical()
    lookup = np.full(max(numbers.max(initial=0), cast(int, wanted.max() or 0)) + 1, -1, np.int32)
    lookup[numbers] = np.arange(len(numbers))
    return pl.Series(lookup).gather(wanted).to_numpy(writable=True)


def _scanned(table: TableReader, types: pl.Schema) -> Iterator[pl.DataFrame]:
    """Parse a regular file: Parquet, or UTF-8 with its header first and a row on each line."""
    file, header, width = table.file, table.header, len(table.header.cells)
    own = {name: pl.col(str(place)) for name, place in table.positions.items()}
    cells = {name: own.get(name, pl.lit("")).cast(types[name]) for name in table.layout.columns}
    if isinstance(file, ParquetFile) and header.line == 1:
        line_numbers = pl.col("line").cast(types["line"])
        yield from (part.select(line_numbers, **cells) for part in table.cells(_PARQUET_ROWS))
        return
    if type(file) is not InputFile or header.line != 1 or b"\0" in file.start:
        raise _IrregularError
    schema = dict.fromkeys(map(str, range(width + _SPARE_COLUMNS)), pl.String)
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
    """Yield blocks of whole lines, each below the `heading` and with its number of lines."""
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
    """Fetch the next item on another core while this one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _tidied(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Tidy as the table reader does, looking only at distinct cells that are no number or date."""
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
    """Tell whether a header is among the cells, as it is where two files were joined."""
    folded = cells.str.replace_all(r"[\W_]", "").str.to_lowercase()
    return bool(folded.is_in(list(map(fold, headers))).any())
