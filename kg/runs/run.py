"""A trained run and its folder: JSON, Parquet and safetensors, with no pickles."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from hcoe.training import Model, restore
from kg.errors import KgError
from kg.runs.embedding import Embeddings
from kg.runs.record import RECORD_FILE, RunRecord, read_folder, read_record, run_folder

_CONCEPTS, _NAMES = "concepts.parquet", "names.parquet"
_MODEL, _VECTORS = "model.safetensors", "vectors.safetensors"


@dataclass(frozen=True)
class Run:
    record: RunRecord
    model: Model
    embeddings: Embeddings

    def save(self, folder: Path | None = None) -> Path:
        """The folder appears whole or not at all."""
        folder, saved = folder or run_folder(self.record.name), self.embeddings
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            partial = Path(scratch, "run")
            partial.mkdir()
            vectors = {"node": saved.node, "path": saved.path, "features": saved.features}
            try:
                save_file(self.model.state_dict(), partial / _MODEL)
                save_file(vectors, partial / _VECTORS)
            except SafetensorError as error:
                raise KgError(f"Cannot write {folder}: {error}. Check the disk's space.") from error
            saved.concepts.write_parquet(partial / _CONCEPTS)
            saved.names.write_parquet(partial / _NAMES)
            (partial / RECORD_FILE).write_text(self.record.to_json(), encoding="utf-8")
            partial.rename(folder)
        return folder

    @classmethod
    def open(cls, run: str | Path) -> "Run":
        """By its name in `kg runs`, or by the path of its folder."""
        folder = run if isinstance(run, Path) else run_folder(run)
        record = read_folder(run) if isinstance(run, Path) else read_record(run)
        try:
            model = restore(load_file(folder / _MODEL), record.settings)
            tables = [pl.read_parquet((folder / name).read_bytes()) for name in (_CONCEPTS, _NAMES)]
            vectors = load_file(folder / _VECTORS)
            embeddings = Embeddings(
                tables[0], tables[1], vectors["node"], vectors["path"], vectors["features"]
            )
        except (
            OSError,
            KeyError,
            RuntimeError,
            SafetensorError,
            pl.exceptions.PolarsError,
        ) as error:
            raise KgError(f"{folder} is damaged ({error}). Restore it, or train again.") from error
        return cls(record, model, embeddings)
