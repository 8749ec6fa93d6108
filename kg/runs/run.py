"""A trained run and its folder: JSON, Parquet and safetensors, with no pickles."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from safetensors.torch import load_file, save_file

from hcoe.recipes.training import Model, restore
from kg.common.home import exclusive
from kg.common.run_record import (
    RECORD_FILE,
    RunRecord,
    name_taken,
    read_folder,
    read_record,
    run_folder,
)
from kg.runs import folder as files
from kg.runs.embedding import Embeddings
from kg.runs.resuming import UNPUBLISHED


@dataclass(frozen=True)
class Run:
    """`basis` is as in kg.runs.basis. A run of format version 1 may have none."""

    record: RunRecord
    model: Model
    embeddings: Embeddings
    basis: pl.DataFrame | None = None

    def save(self, folder: Path | None = None, unpublished: str | None = None) -> Path:
        """The folder appears whole or not at all. `unpublished` is for kg.runs.resuming."""
        folder = folder or run_folder(self.record.name)
        partial = folder.with_name(".partial")
        with exclusive(folder.with_name(".lock"), "saving a run"):
            if folder.exists():
                raise name_taken(folder.name)
            shutil.rmtree(partial, ignore_errors=True)  # left by a kg that was killed
            try:
                with files.writing(folder):
                    partial.mkdir()
                    self._write(partial)
                    if unpublished:
                        (partial / UNPUBLISHED).write_text(unpublished, encoding="ascii")
                    partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
        return folder

    def _write(self, folder: Path) -> None:
        saved = self.embeddings
        save_file(self.model.state_dict(), folder / files.MODEL)
        vectors = {"node": saved.node, "path": saved.path, "features": saved.features}
        save_file(vectors, folder / files.VECTORS)
        saved.concepts.write_parquet(folder / files.CONCEPTS)
        saved.names.write_parquet(folder / files.NAMES)
        if self.basis is not None:
            self.basis.write_parquet(folder / files.BASIS)
        (folder / RECORD_FILE).write_text(self.record.to_json(), encoding="utf-8")
        files.seal(folder)

    @classmethod
    def open(cls, run: str | Path) -> "Run":
        """By its name in `kg runs`, or by the path of its folder. A damaged one is refused."""
        folder = run if isinstance(run, Path) else run_folder(run)
        record = read_folder(run) if isinstance(run, Path) else read_record(run)
        files.verify(folder)
        with files.reading(folder):
            model = restore(load_file(folder / files.MODEL), record.settings)
            tables = [files.read_table(folder / name) for name in (files.CONCEPTS, files.NAMES)]
            vectors = load_file(folder / files.VECTORS)
            embeddings = Embeddings(
                tables[0], tables[1], vectors["node"], vectors["path"], vectors["features"]
            )
            path = folder / files.BASIS
            return cls(record, model, embeddings, files.read_table(path) if path.exists() else None)
