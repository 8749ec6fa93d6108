"""Vectors from elsewhere: a Parquet table of id and embedding, or text with an id on each row."""

import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kg.parsing.discovery import single_file
from kg.parsing.files import InputFile
from kg.parsing.grids import TYPED, ParquetFile
from kg.parsing.layout import DELIMITERS, guess_delimiter, split_line
from kg.terminology.codes import possible_ids, system_called

log = logging.getLogger(__name__)

Vectors = NDArray[np.float64]


def curvature_of(path: Path, given: float | None) -> float:
    """Return the curvature that `kg export vectors` noted in the file, else `given`, else 0."""
    file = single_file(path)
    if not isinstance(file, ParquetFile):
        return given or 0.0
    try:
        noted = float(pl.read_parquet_metadata(file.source)["curvature"])
    except (KeyError, ValueError, pl.exceptions.PolarsError):  # reading it names any damage
        return given or 0.0
    if given is not None and not math.isclose(given, noted, rel_tol=0.01):
        problem = f"its vectors have the curvature {noted:g}, and `curvature=` is {given:g}."
        raise file.error(None, f"{problem} Give {noted!r}, or no `curvature=`.")
    return noted


def read_vectors(
    path: Path, ids: Sequence[str], curvature: float = 0.0
) -> tuple[list[str], Vectors]:
    """Read the vectors of those `ids` that the file has. With a `curvature` they lie in its ball.

    Ids are SYSTEM:code, since a bare code can be of several systems.
    """
    file, known = single_file(path), set(ids)
    systems = sorted({identifier.partition(":")[0] for identifier in known})
    found: dict[str, Vectors] = {}
    unknown: list[str] = []
    width = None
    rows = _packed(file) if isinstance(file, ParquetFile) else _spelled_out(file, systems)
    for line, key, vector in rows:
        width = width or len(vector)
        if ":" not in key:
            raise file.error(line, f"{key!r} is no id. Write it as in ICD10CM:E11.21.")
        if not width:
            raise file.error(line, f"no number follows {key}. Put the id before the vector.")
        if len(vector) != width:
            problem = f"{key} has {len(vector)} numbers, and the first row {width}."
            raise file.error(line, f"{problem} Give every row the same dimension.")
        if not np.isfinite(vector).all():
            raise file.error(line, f"the vector of {key} is not finite. Remove the row.")
        if curvature * (vector @ vector) >= 1:
            problem = f"{key} lies outside the ball of curvature {curvature:g}."
            raise file.error(line, f"{problem} Give the `curvature=` that it was trained with.")
        identifiers = known.intersection([key] if key in known else possible_ids(key, systems))
        unknown += [] if identifiers else [key]
        for identifier in identifiers:
            if not np.array_equal(found.setdefault(identifier, vector), vector):
                raise file.error(line, f"{identifier} has a second, different vector. Keep one.")
    if not found:
        problem = "no row has the id of a concept in the graph and then its vector."
        raise file.error(None, f"{problem} Write ids as in ICD10CM:E11.21.")
    if unknown:
        count, example = len(unknown), unknown[0]
        log.warning(f"{path}: {count:,} ids are of no concept under test, such as {example!r}")
    return list(found), np.stack(list(found.values()))


def _packed(file: ParquetFile) -> Iterator[tuple[int, str, Vectors]]:
    types = pl.Schema({"id": pl.String(), "embedding": pl.List(pl.Float64)})
    problem = "it is no Parquet table with the columns id and embedding, a list of numbers."
    remedy = "`kg export vectors` writes an example."
    with file.refusing(f"{problem} {remedy}", pl.exceptions.PolarsError):
        table = file.scan.select(types.names()).cast(types).collect()
    rows = zip(table["id"].fill_null(""), table["embedding"].fill_null([]), strict=True)
    for line, (key, vector) in enumerate(rows, start=1):
        yield line, key.strip(), vector.to_numpy()


def _spelled_out(file: InputFile, systems: list[str]) -> Iterator[tuple[int, str, Vectors]]:
    """Read text. Lines above the first id of `systems` are a header, cells left of it an index."""
    delimiter, column = guess_delimiter(file, f"{DELIMITERS} "), None
    for line, text in enumerate(file.lines(), start=1):
        cells = split_line(text.replace("\0", "").rstrip(), delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        if column is None:
            column = next((n for n, cell in enumerate(cells) if _is_id(cell, systems)), None)
        if column is not None and cells[column:]:
            yield line, cells[column].strip(), _numbers(file, line, cells[column + 1 :])


def _is_id(cell: str, systems: list[str]) -> bool:
    system, _, code = cell.partition(":")
    return bool(code.strip() and system_called(system, systems))


def _numbers(file: InputFile, line: int, cells: list[str]) -> Vectors:
    try:  # a vector has no thousands, so a comma within a cell is a decimal one
        return np.array([float(cell.lstrip(TYPED).replace(",", ".")) for cell in cells])
    except ValueError as error:
        value = str(error).rpartition(": ")[2]
        raise file.error(line, f"{value} is no number. Keep only the id and the vector.") from error
