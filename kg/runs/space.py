"""A run's concepts and vectors in memory. Nothing here needs a database."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl
import torch
from torch import Tensor, nn

from hcoe.encoder import Encoder
from hcoe.geometry import distances, tangents
from hcoe.names import Names
from hcoe.settings import LEVELS, Vector
from kg.codes import checked_system, possible_ids
from kg.errors import KgError
from kg.query.lookup import ambiguous
from kg.runs.embedding import encoder_of
from kg.runs.record import latest_edition, list_runs, read_record
from kg.runs.run import Run
from kg.statements import system_of

Codes = str | Sequence[str]
"""An id or a bare code, dotted or not, in any case; or several."""


class Space:
    """One code or text gives one vector, and a list of them a row for each."""

    def __init__(self, run: Run) -> None:
        self.run, self.curvature = run, run.record.settings.curvature
        self.concepts: pl.DataFrame = run.embeddings.concepts.with_columns(system_of("id"))
        self.systems: list[str] = self.concepts["system"].unique().sort().to_list()

    @classmethod
    def open(cls, run: str | Path | None = None) -> "Space":
        """A run by its folder, or by its name or else the newest, as it was last published."""
        if isinstance(run, Path) or (run is not None and Path(run).name != run):
            return cls(Run.open(Path(run).expanduser()))
        records = list_runs() if run is None else [read_record(run)]
        if not records:
            raise KgError("There are no runs. `kg train` makes one.")
        record = records[-1]
        return cls(replace(Run.open(latest_edition(record)), record=record))

    @cached_property
    def index(self) -> dict[str, int]:
        """The row of each id."""
        return {identifier: row for row, identifier in enumerate(self.concepts["id"])}

    def rows(self, codes: Codes) -> Tensor:
        """It never guesses: an unknown or ambiguous code is an error."""
        if isinstance(codes, str | int | float):
            return torch.tensor(self._row(codes))
        found = {code: self._row(code) for code in dict.fromkeys(codes)}
        return torch.tensor([found[code] for code in codes], dtype=torch.long)

    def vectors(self, codes: Codes, kind: Vector | None = None) -> Tensor:
        """Points of the ball in float64: the served ones, unless `kind` says node or path."""
        return self._points(kind)[self.rows(codes)].clone()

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
        index, points = dict(self.index), self._points(kind)
        if codes is not None:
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

    def _points(self, kind: Vector | None) -> Tensor:
        if kind not in (None, "node", "path"):
            raise KgError(f"There are no {kind!r} vectors. Give 'node' or 'path'.")
        return self.run.embeddings.vectors(kind or self.run.record.settings.serve)

    def _row(self, code: str) -> int:
        if not isinstance(code, str):
            raise KgError(f"The code {code!r} is not text. As a number, a code loses its zeros.")
        ids = [code] if code in self.index else possible_ids(code, self.systems)
        found = sorted({self.index[key] for key in ids if key in self.index})
        if len(found) > 1:
            raise ambiguous(code, self.concepts[found].select("id", "name").rows())
        if not found:
            raise KgError(
                f"The run {self.run.record.name} has no vector for {code!r}. Check its spelling, "
                "or `embed` its name."
            )
        return found[0]
