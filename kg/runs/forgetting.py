"""Takes names that were text from notes out of the runs and the cache. This needs no torch."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from hcoe.common.atomic import PARTIAL, atomic
from hcoe.encoders import shards
from kg.common.home import exclusive
from kg.common.run_record import (
    RECORD_FILE,
    names_cache,
    read_folder,
    runs_folder,
    snapshots_folder,
    training_folder,
)
from kg.errors import KgError
from kg.runs.folder import (
    BASIS,
    CONCEPTS,
    MODEL,
    NAMES,
    VECTORS,
    Arrays,
    is_sealed,
    read_table,
    reading,
    remove_partial_runs,
    seal,
    verify,
    writing,
)

log = logging.getLogger(__name__)

_CLEAN = ".clean-"
"""Starts the name of a finished copy that is about to take a run's place."""


def forget(names: pl.DataFrame, texts: set[str]) -> list[str]:
    """Remove the concepts that have these `id`s and `name`s from each run, and `texts` from the
    cache. Returns what was done. If it is interrupted, the same call finishes it.
    """
    notes = _drop_checkpoints()
    cleaned = []
    for parent in (runs_folder(), snapshots_folder()):
        if parent.is_dir():
            with exclusive(parent / ".lock", "saving a run"):
                _recover(parent)
                for folder in sorted(parent.glob("[!.]*/")):
                    label = folder.name if parent == runs_folder() else "the served snapshot"
                    if (outcome := _clean(folder, names, label)) is True:
                        cleaned.append(label)
                    elif outcome:
                        notes.append(outcome)
    if cleaned:
        notes.append(
            f"Took the concepts that were named by text from notes out of {', '.join(cleaned)}, "
            "with their names, words and vectors. The rest of a run still works. Its weights "
            "learned from those names: to be rid of that too, train again and delete its folder."
        )
    if count := shards.forget(texts, names_cache()):
        notes.append(f"Took {count:,} names that were text from notes out of the cache.")
    return notes


def _drop_checkpoints() -> list[str]:
    """Delete them all, as they do not say what they learned from. Wait for a running training."""
    dropped = False
    for path in sorted({path.with_suffix("") for path in training_folder().glob("*")}):
        with exclusive(path.with_suffix(".lock"), "training"):
            if path.is_dir():
                shutil.rmtree(path)
                dropped = True
    note = "Deleted the checkpoints of interrupted trainings, which may have held text from notes."
    return [note] if dropped else []


def _recover(parent: Path) -> None:
    """Finish or remove what a killed kg left half done."""
    for copy in parent.glob(f"{_CLEAN}*"):
        if not (folder := parent / copy.name.removeprefix(_CLEAN)).exists():
            copy.rename(folder)
    remove_partial_runs(parent)
    for pattern in (".deleting-*", f"{_CLEAN}*"):
        for leftover in parent.glob(pattern):
            shutil.rmtree(leftover)


def _clean(folder: Path, names: pl.DataFrame, label: str) -> bool | str:
    """Take `names` out of one run. Return whether it held any, or a note on what became of it."""
    if not (folder / RECORD_FILE).exists():
        return False
    try:
        with reading(folder):
            held = read_table(folder / CONCEPTS).join(names, on=["id", "name"], how="semi")["id"]
        if held.is_empty():
            return False
        read_folder(folder)
        verify(folder)  # or the new checksums would vouch for the damage
    except KgError as error:
        return f"Text from notes may stay in {folder}, so delete that folder. {error}"
    log.info(f"Taking text from notes out of {label}")
    try:
        with writing(folder):
            if (weights := _weights_without(folder, held)) is not None:
                with atomic(folder.with_name(_CLEAN + folder.name)) as copy:
                    _write_without(folder, held, weights, copy)
            folder.rename(folder.with_name(f".deleting-{folder.name}"))
    finally:
        _recover(folder.parent)
    if weights is None:
        return f"Deleted {label}, which was trained on nothing but text from notes."
    return True


def _weights_without(folder: Path, ids: pl.Series) -> Arrays | None:
    """Return the weights less the n-grams of these concepts alone, or None if nothing is left."""
    from hcoe.recipes.default.pieces import hashed  # scikit-learn is slow to import

    names, weights = read_table(folder / NAMES), load_file(folder / MODEL)
    gone = read_table(folder / CONCEPTS)["id"].is_in(ids.implode()).gather(names["row"])
    if gone.all():
        return None
    if "spelling.keys" in weights:  # a piece's hash would confirm a guess at the word
        own, others = (hashed(names["text"].filter(x).to_list()).indices for x in (gone, ~gone))
        if not (pieces := ~np.isin(weights["spelling.keys"], np.setdiff1d(own, others))).any():
            return None
        weights |= {key: x[pieces] for key, x in weights.items() if key.startswith("spelling.")}
    return weights


def _write_without(folder: Path, ids: pl.Series, weights: Arrays, copy: Path) -> None:
    """Copy the run without these concepts."""
    concepts, names = read_table(folder / CONCEPTS), read_table(folder / NAMES)
    kept = ~concepts["id"].is_in(ids.implode())
    kept_names, written = kept.gather(names["row"]), (MODEL, VECTORS, CONCEPTS, NAMES)
    copy.mkdir()
    for other in folder.iterdir():
        if other.is_file() and other.name not in written and not other.match(PARTIAL):
            shutil.copy(other, copy)
    save_file(weights, copy / MODEL)
    vectors = load_file(folder / VECTORS)
    for key, rows in (("node", kept), ("path", kept), ("features", kept_names)):
        vectors[key] = vectors[key][rows.to_numpy()]
    save_file(vectors, copy / VECTORS)
    concepts.filter(kept).write_parquet(copy / CONCEPTS)
    renumbered = names.with_columns(row=kept.cum_sum().cast(pl.Int64).gather(names["row"]) - 1)
    renumbered.filter(kept_names).write_parquet(copy / NAMES)
    if (folder / BASIS).exists():
        unnamed(read_table(folder / BASIS), ids).write_parquet(copy / BASIS)
    fields = json.loads((folder / RECORD_FILE).read_bytes())
    fields["metrics"]["concepts"] = int(kept.sum())
    (copy / RECORD_FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
    if is_sealed(folder):
        seal(copy)


def unnamed(basis: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """Return the basis without the checksums of these concepts' names."""
    return basis.with_columns(name=pl.when(~pl.col("id").is_in(ids.implode())).then("name"))
