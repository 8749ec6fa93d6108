"""The files of a run's folder, and whether they are still as written. This needs no torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors import SafetensorError
from safetensors.numpy import save_file

from hcoe.common.atomic import PARTIAL, remove
from hcoe.common.damage import are_sound, checksum, file_checksum, has_blank_sector
from hcoe.common.mapped import read_arrays
from kg.common.run_record import CHECKSUMS, RECORD_FILE, snapshots_folder
from kg.errors import KgError
from kg.runs.embeddings import Embeddings

CONCEPTS, NAMES, BASIS = "concepts.parquet", "names.parquet", "basis.parquet"
MODEL, VECTORS = "model.safetensors", "vectors.safetensors"
UNPUBLISHED = "unpublished"
"""A file in the folder of a run that has never been served. It holds the run's `fingerprint`."""


def read_table(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path.read_bytes())  # polars would take a path for a pattern


def read_embeddings(folder: Path, curvature: float) -> Embeddings:
    concepts, names = read_table(folder / CONCEPTS), read_table(folder / NAMES)
    return Embeddings(concepts, names, read_arrays(folder / VECTORS), curvature)


def write_embeddings(folder: Path, embeddings: Embeddings) -> None:
    save_file(embeddings.arrays, folder / VECTORS)
    embeddings.concepts.write_parquet(folder / CONCEPTS)
    embeddings.names.write_parquet(folder / NAMES)


def remove_partial_runs(parent: Path) -> None:
    """Delete what a killed kg left half written. The caller holds the folder's lock."""
    for leftover in parent.glob(f"{PARTIAL}/"):
        remove(leftover)


def read_fields(folder: Path) -> Any:
    """Read run.json as it is, in whatever format version."""
    return json.loads((folder / RECORD_FILE).read_bytes())


def write_fields(folder: Path, fields: dict[str, Any]) -> None:
    """Write run.json, with the checksums of the files that are already in `folder`."""
    sums = {CHECKSUMS: _checksums(folder, fields)} if is_sealed(fields) else {}
    (folder / RECORD_FILE).write_text(json.dumps(fields | sums, indent=2) + "\n", encoding="utf-8")


def is_sealed(fields: dict[str, Any]) -> bool:
    """Tell whether a run should have checksums, as all but one of format version 1 do."""
    return CHECKSUMS in fields or bool(fields["format_version"] > 1)


def verify(folder: Path) -> None:
    """Refuse a damaged run. Format version 1 has no checksums, so its numbers are inspected."""
    with reading(folder):
        if is_sealed(fields := read_fields(folder)):
            for name, found in _checksums(folder, fields).items():
                if found != fields[CHECKSUMS][name]:
                    raise ValueError(f"{name} does not match its checksum")
        else:
            dimension = fields["settings"]["dimension"]
            _inspect_vectors(read_embeddings(folder, 1 / dimension), dimension)
            _inspect_model(folder)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Report any failure in the block as damage to the run."""
    try:
        yield
    except PermissionError:
        raise
    except (
        OSError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
        SafetensorError,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        snapshot = folder.parent == snapshots_folder()
        remedy = "Run `kg publish RUN` again" if snapshot else "Restore it, or train again"
        raise KgError(f"{folder} is damaged ({error}). {remedy}.") from error


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError, pl.exceptions.PolarsError) as error:
        raise KgError(
            f"Cannot write {folder}: {error}. Make room on its disk, and run the same command "
            "again."
        ) from error


def _checksums(folder: Path, fields: dict[str, Any]) -> dict[str, str]:
    """Compute each file's. run.json's leaves out what may be edited: the name and the encoder."""
    fixed = {key: value for key, value in fields.items() if key not in ("name", CHECKSUMS)}
    fixed["settings"] = fields["settings"] | {"encoder": None}
    sums = {RECORD_FILE: checksum([json.dumps(fixed, sort_keys=True).encode()])}
    for name in (MODEL, VECTORS, CONCEPTS, NAMES, BASIS):
        if name != BASIS or name in fields.get(CHECKSUMS, ()) or (folder / name).exists():
            sums[name] = file_checksum(folder / name)
    return sums


def _inspect_vectors(stored: Embeddings, dimension: int) -> None:
    concepts, names = stored.concepts, stored.names
    own = names.head(len(concepts))
    if not (
        own["text"].equals(concepts["name"])
        and own["row"].to_list() == list(range(len(concepts)))
        and names["row"].is_between(0, len(concepts) - 1).all()
        and concepts["id"].is_sorted()
        and concepts["id"].is_unique().all()
    ):
        raise ValueError(f"{CONCEPTS} and {NAMES} do not agree")
    for key, table in (("node", concepts), ("path", concepts), ("features", names)):
        rows = stored.arrays[key]
        if len(rows) != len(table) or has_blank_sector(rows) or not are_sound(rows):
            raise ValueError(f"{VECTORS} has missing, blank or wild {key} vectors")
        if key != "features" and np.einsum("ij,ij->i", rows, rows).max() >= dimension:
            raise ValueError(f"{VECTORS} has vectors outside the ball")


def _inspect_model(folder: Path) -> None:
    for key, values in read_arrays(folder / MODEL).items():
        if key == "spelling.keys":
            sound = bool((np.diff(values) > 0).all())
        else:  # the vector of a piece that training never drew is still zero
            sound = are_sound(values) and (key == "spelling.table" or not has_blank_sector(values))
        if not sound:
            raise ValueError(f"{MODEL} has blank or wild weights in {key}")
