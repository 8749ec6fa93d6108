"""A trained run and its folder: JSON, Parquet and safetensors, with no pickles."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from hcoe.training import Model, restore
from kg.errors import KgError
from kg.home import exclusive
from kg.runs.embedding import Embeddings
from kg.runs.record import RECORD_FILE, RunRecord, name_taken, read_folder, read_record, run_folder
from kg.runs.resuming import UNPUBLISHED

_CONCEPTS, _NAMES = "concepts.parquet", "names.parquet"
_MODEL, _VECTORS = "model.safetensors", "vectors.safetensors"


@dataclass(frozen=True)
class Run:
    record: RunRecord
    model: Model
    embeddings: Embeddings

    def save(self, folder: Path | None = None, unpublished: str | None = None) -> Path:
        """The folder appears whole or not at all. `unpublished` is for kg.runs.resuming."""
        folder = folder or run_folder(self.record.name)
        partial = folder.with_name(".partial")
        with exclusive(folder.with_name(".lock"), "saving a run"):
            if folder.exists():
                raise name_taken(folder.name)
            shutil.rmtree(partial, ignore_errors=True)  # left by a kg that was killed
            try:
                partial.mkdir()
                self._write(partial)
                if unpublished:
                    (partial / UNPUBLISHED).write_text(unpublished, encoding="ascii")
                partial.rename(folder)
            except (OSError, SafetensorError, pl.exceptions.PolarsError) as error:
                raise KgError(
                    f"Cannot write {folder}: {error}. Make room on its disk, and run the same "
                    "command again."
                ) from error
            finally:
                shutil.rmtree(partial, ignore_errors=True)
        return folder

    def _write(self, folder: Path) -> None:
        saved = self.embeddings
        save_file(self.model.state_dict(), folder / _MODEL)
        vectors = {"node": saved.node, "path": saved.path, "features": saved.features}
        save_file(vectors, folder / _VECTORS)
        saved.concepts.write_parquet(folder / _CONCEPTS)
        saved.names.write_parquet(folder / _NAMES)
        (folder / RECORD_FILE).write_text(self.record.to_json(), encoding="utf-8")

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
