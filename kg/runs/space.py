"""A run's concepts and vectors in memory. Nothing here needs a database."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl
import torch
from torch import Tensor, nn

from hcoe.common.settings import LEVELS, Vector
from hcoe.data.names import Names
from hcoe.encoders.encoder import Encoder
from hcoe.geometry.poincare import distances, tangents
from kg.common.run_record import latest_edition, list_runs, read_record
from kg.errors import KgError
from kg.runs.code_index import CodeIndex
from kg.runs.embedding import encoder_of
from kg.runs.run import Run
from kg.store.staleness import Staleness, copied_staleness
from kg.terminology.codes import checked_system
from kg.terminology.columns import system_of

Codes = str | Sequence[str]
"""An id or a bare code, dotted or not, in any case; or several."""


class Space:
    """One code or text gives one vector, and a list of them a row for each.

    `staleness` says how the graph has changed since the run was published, if it is the served one.
    """

    def __init__(self, run: Run, staleness: Staleness | None = None) -> None:
        self.staleness = staleness or Staleness(run.record.name)
        self.run, self.curvature = run, run.record.settings.curvature
        self.concepts: pl.DataFrame = run.embeddings.concepts.with_columns(system_of("id"))
        self.systems: list[str] = self.concepts["system"].unique().sort().to_list()
        self.codes = CodeIndex(run, self.systems)

    @classmethod
    def open(cls, run: str | Path | None = None) -> "Space":
        """A run by its folder, or by its name or else the newest, as it was last published."""
        if isinstance(run, Path) or (run is not None and Path(run).name != run):
            return cls(Run.open(Path(run).expanduser()))
        records = list_runs() if run is None else [read_record(run)]
        if not records:
            raise KgError("There are no runs. `kg train` makes one.")
        record = records[-1]
        opened = Run.open(latest_edition(record))
        named = replace(opened.record, name=record.name, settings=record.settings)
        return cls(replace(opened, record=named), copied_staleness(record.name, record.created))

    @property
    def index(self) -> dict[str, int]:
        """The row of each id."""
        return self.codes.index

    def rows(self, codes: Codes) -> Tensor:
        """It never guesses: an ambiguous code is an error, and so are unknown ones, all at once."""
        if isinstance(codes, str | int | float):
            return self.rows([codes])[0]
        found = {code: self.codes.row(code) for code in dict.fromkeys(codes)}
        if unknown := [code for code, row in found.items() if row is None]:
            raise self.codes.absent(unknown)
        rows = [row for code in codes if (row := found[code]) is not None]
        if self.staleness.changed:
            self.staleness.warn(self.concepts["id"].gather(rows))
        return torch.tensor(rows, dtype=torch.long)

    def vectors(self, codes: Codes, kind: Vector | None = None) -> Tensor:
        """Points of the ball in float64: the served ones, unless `kind` says node or path."""
        return self.points(kind)[self.rows(codes)].clone()

    def embed(self, texts: str | Iterable[str]) -> Tensor:
        """Node vectors for free text, as for a specific concept with that name."""
        points = self.points_of(self.encode([texts] if isinstance(texts, str) else texts))
        return points[0] if isinstance(texts, str) else points

    def distance(self, left: Codes | Tensor, right: Codes | Tensor) -> Tensor:
        """Poincaré distances from each of `left` to each of `right`, which are codes or points."""
        a, b = (x.double() if isinstance(x, Tensor) else self.vectors(x) for x in (left, right))
        if not all((self.curvature * x.square().sum(-1) < 1).all() for x in (a, b)):
            raise KgError("A vector lies outside the ball. Give points, and not tangent vectors.")
        table = distances(torch.atleast_2d(a), torch.atleast_2d(b), self.curvature)
        return table.view((*a.shape[:-1], *b.shape[:-1]))

    def torch_embedding(
        self, codes: Sequence[str] | None = None, *, kind: Vector | None = None, freeze: bool = True
    ) -> tuple[nn.Embedding, dict[str, int]]:
        """Tangent vectors at the origin in float32, and the row of each id.

        Given `codes`, it holds just those, in their order and under their spelling.
        """
        index, points = dict(self.index), self.points(kind)
        if codes is None:
            self.staleness.warn(index, None)
        else:
            index = {code: row for row, code in enumerate(dict.fromkeys(codes))}
            points = points[self.rows(list(index))]
        tangent = tangents(points, self.curvature).float()
        return nn.Embedding.from_pretrained(tangent, freeze=freeze), index

    def encode(self, texts: Iterable[str]) -> Names:
        """Users' texts may be a patient's, so they are never cached."""
        texts = list(texts)
        if not texts or not all(isinstance(t, str) and any(map(str.isalnum, t)) for t in texts):
            raise KgError("There is a text without a letter or a digit, or none. Give words.")
        rows: dict[str, Tensor] = {}
        for batch, features in self._encoder.batches(list(dict.fromkeys(texts))):
            rows.update(zip(batch, features, strict=True))
        return Names(texts, torch.arange(len(texts)), torch.stack([rows[t] for t in texts]))

    def points_of(self, texts: Names) -> Tensor:
        return self.run.model.embed(
            texts.text, texts.features, torch.full_like(texts.owner, LEVELS)
        )

    def system(self, text: str) -> str:
        """The run's system that `text` names."""
        if (system := checked_system(text, self.systems)) not in self.systems:
            raise KgError(
                f"The run {self.run.record.name} has vectors for {', '.join(self.systems)}, and "
                f"none for {system}. Load it with its names, and run `kg train`."
            )
        return system

    def where(self, *conditions: pl.Expr) -> Tensor:
        """The rows of `concepts` that meet all conditions."""
        rows = self.concepts.with_row_index().filter(*conditions)["index"]
        return torch.tensor(rows.to_list(), dtype=torch.long)

    @cached_property
    def _encoder(self) -> Encoder:
        return encoder_of(self.run.record)

    def points(self, kind: Vector | None = None) -> Tensor:
        """The vectors of all rows, not copied."""
        if kind not in (None, "node", "path"):
            raise KgError(f"There are no {kind!r} vectors. Give 'node' or 'path'.")
        return self.run.embeddings.vectors(kind or self.run.record.settings.serve)
