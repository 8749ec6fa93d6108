"""The files of a run's folder, and whether they are still as written. This needs no torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open

from hcoe.common.damage import are_sound, checksum, has_blank_sector
from kg.common.run_record import CHECKSUMS, RECORD_FILE, editions_folder
from kg.errors import KgError

CONCEPTS, NAMES, BASIS = "concepts.parquet", "names.parquet", "basis.parquet"
MODEL, VECTORS = "model.safetensors", "vectors.safetensors"

_BYTES_AT_ONCE = 2**20


def read_table(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path.read_bytes())  # polars would take a path for a pattern


def seal(folder: Path) -> None:
    """Put the checksum of each file into run.json."""
    fields = json.loads((folder / RECORD_FILE).read_bytes())
    fields[CHECKSUMS] = _checksums(folder, fields)
    (folder / RECORD_FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")


def is_sealed(folder: Path) -> bool:
    """Whether it should have checksums, as all but a run of format version 1 do."""
    fields = json.loads((folder / RECORD_FILE).read_bytes())
    return CHECKSUMS in fields or bool(fields["format_version"] > 1)


def verify(folder: Path) -> None:
    """Refuse a damaged run. Format version 1 has no checksums, so its numbers are inspected."""
    with reading(folder):
        fields = json.loads((folder / RECORD_FILE).read_bytes())
        if is_sealed(folder):
            for name, found in _checksums(folder, fields).items():
                if found != fields[CHECKSUMS][name]:
                    raise ValueError(f"{name} does not match its checksum")
        else:
            _inspect_vectors(folder, fields["settings"]["dimension"])
            _inspect_model(folder)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Whatever fails in it is put down to damage."""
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
        edition = folder.parent == editions_folder()
        remedy = "Run `kg publish RUN` again" if edition else "Restore it, or train again"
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
    """That of run.json leaves out what may be edited: the name, and where the encoder is."""
    fixed = {key: value for key, value in fields.items() if key not in ("name", CHECKSUMS)}
    fixed["settings"] = fields["settings"] | {"encoder": None}
    sums = {RECORD_FILE: checksum([json.dumps(fixed, sort_keys=True).encode()])}
    for name in (MODEL, VECTORS, CONCEPTS, NAMES, BASIS):
        if name != BASIS or name in fields.get(CHECKSUMS, ()) or (folder / name).exists():
            with (folder / name).open("rb") as file:
                sums[name] = checksum(iter(partial(file.read, _BYTES_AT_ONCE), b""))
    return sums


def _inspect_vectors(folder: Path, dimension: int) -> None:
    concepts, names = read_table(folder / CONCEPTS), read_table(folder / NAMES)
    own = names.head(len(concepts))
    if not (
        own["text"].equals(concepts["name"])
        and own["row"].to_list() == list(range(len(concepts)))
        and names["row"].is_between(0, len(concepts) - 1).all()
        and concepts["id"].is_sorted()
        and concepts["id"].is_unique().all()
    ):
        raise ValueError(f"{CONCEPTS} and {NAMES} do not agree")
    with safe_open(folder / VECTORS, "numpy") as file:
        for key, table in (("node", concepts), ("path", concepts), ("features", names)):
            rows = file.get_tensor(key)
            if len(rows) != len(table) or has_blank_sector(rows) or not are_sound(rows):
                raise ValueError(f"{VECTORS} has missing, blank or wild {key} vectors")
            if key != "features" and np.einsum("ij,ij->i", rows, rows).max() >= dimension:
                raise ValueError(f"{VECTORS} has vectors outside the ball")


def _inspect_model(folder: Path) -> None:
    with safe_open(folder / MODEL, "numpy") as file:
        for key in file.keys():  # noqa: SIM118 (it is no dict)
            values = file.get_tensor(key)
            if key == "spelling.keys":
                sound = bool((np.diff(values) > 0).all())
            else:  # the vector of a piece that training never drew is still zero
                sound = are_sound(values) and (
                    key == "spelling.table" or not has_blank_sector(values)
                )
            if not sound:
                raise ValueError(f"{MODEL} has blank or wild weights in {key}")
