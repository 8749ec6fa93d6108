"""A trained run and its folder: JSON, Parquet and safetensors, with no pickles."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from hcoe.model import LevelProjection
from kg.errors import KgError
from kg.runs.record import RECORD_FILE, RunRecord, read_record, run_folder

_CONCEPTS, _MODEL, _VECTORS = "concepts.parquet", "model.safetensors", "vectors.safetensors"


@dataclass(frozen=True)
class Embeddings:
    """A row for each named concept: `id`, `name` and `level`, and its float64 vectors."""

    concepts: pl.DataFrame
    node: Tensor
    path: Tensor


@dataclass(frozen=True)
class Run:
    record: RunRecord
    model: LevelProjection
    embeddings: Embeddings

    def save(self) -> Path:
        """The folder appears whole or not at all."""
        folder = run_folder(self.record.name)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            partial = Path(scratch, "run")
            partial.mkdir()
            vectors = {"node": self.embeddings.node, "path": self.embeddings.path}
            try:
                save_file(self.model.state_dict(), partial / _MODEL)
                save_file(vectors, partial / _VECTORS)
            except SafetensorError as error:
                raise KgError(f"Cannot write {folder}: {error}. Check the disk's space.") from error
            self.embeddings.concepts.write_parquet(partial / _CONCEPTS)
            (partial / RECORD_FILE).write_text(self.record.to_json(), encoding="utf-8")
            partial.rename(folder)
        return folder

    @classmethod
    def open(cls, name: str) -> "Run":
        record, folder = read_record(name), run_folder(name)
        try:
            weights, vectors = load_file(folder / _MODEL), load_file(folder / _VECTORS)
            concepts = pl.read_parquet((folder / _CONCEPTS).read_bytes())
        except (OSError, SafetensorError, pl.exceptions.PolarsError) as error:
            raise KgError(f"{folder} is damaged ({error}). Restore it, or train again.") from error
        dimension, features = weights["maps.0.weight"].shape
        model = LevelProjection(features, dimension, record.settings.curvature)
        model.load_state_dict(weights)
        return cls(record, model, Embeddings(concepts, vectors["node"], vectors["path"]))
