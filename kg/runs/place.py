"""Ranked parents for terms that no vocabulary has."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl
import torch
from torch import Tensor

from hcoe.default.placement import Calibration, find
from hcoe.names import Names
from hcoe.progress import progress
from hcoe.settings import LEVELS
from hcoe.training import Parents
from kg.codes import GROUPERS
from kg.errors import KgError
from kg.paths import has_levels
from kg.query.related import check_k
from kg.runs.search import matches, similarity
from kg.runs.space import Space

USUAL_SYSTEMS = ("ICD10CM", "ICD10PCS", "ATC")
"""Diagnoses, procedures and drugs: a term belongs in one, so they can share a probability."""

_TERMS_AT_ONCE = 512
_SYSTEM_TEMPERATURE = 0.05
_NEGLIGIBLE = 0.01

Ranking = list[dict[str, Any]]


def place(
    space: Space,
    terms: str | Iterable[str],
    k: int = 5,
    system: str | None = None,
    level: int | None = None,
) -> list[Ranking]:
    """For each term, `id`, `name`, `level`, `score` and `confidence` of its `k` likeliest parents.

    `confidence` is the probability that the concept is the parent, if the term belongs in one of
    the systems at all. It is None where the run is not calibrated. With no `level`, parents are of
    the finest level that has children.
    """
    check_k(k)
    if level is not None and not 1 <= level <= LEVELS:
        raise KgError(f"There is no level {level}. Give 1 to {LEVELS}.")
    terms = [terms] if isinstance(terms, str) else list(terms)
    systems = [space.system(system)] if system else _usual_systems(space, level)
    rankers = [_ranker(space, name, level, k) for name in systems]
    rankings: list[Ranking] = []
    with progress("Placing terms", len(terms) if len(terms) > _TERMS_AT_ONCE else 0) as advance:
        for start in range(0, len(terms), _TERMS_AT_ONCE):
            texts = space.encode(terms[start : start + _TERMS_AT_ONCE])
            found: list[Ranking] = [[] for _ in texts.text]
            for rank, shares in zip(rankers, _system_shares(space, texts, systems), strict=True):
                (rows,) = torch.where(shares > _NEGLIGIBLE)
                for row, parents in zip(rows, rank(texts[rows]) if len(rows) else [], strict=True):
                    found[row] += [_scaled(parent, float(shares[row])) for parent in parents]
            rankings += [sorted(parents, key=lambda p: -p["score"])[:k] for parents in found]
            advance(len(found))
    return rankings


def _scaled(parent: dict[str, Any], share: float) -> dict[str, Any]:
    return parent | {key: parent[key] and parent[key] * share for key in ("score", "confidence")}


def _usual_systems(space: Space, level: int | None) -> list[str]:
    systems = [system for system in USUAL_SYSTEMS if system in space.systems]
    systems = systems or [system for system in space.systems if system not in GROUPERS.values()]
    return [s for s in systems if level is None or has_levels(f"{s}:")] or space.systems[:1]


def _system_shares(space: Space, texts: Names, systems: list[str]) -> Tensor:
    """Systems × texts, by each system's nearest name: "low sodium" is a finding, or a drug."""
    if len(systems) == 1:
        return torch.ones(1, len(texts.text))
    of_name = space.concepts["system"].gather(space.run.embeddings.names["row"])
    names = (torch.tensor((of_name == system).arg_true().to_list()) for system in systems)
    nearest = torch.stack([similarity(space, texts.features, n).amax(1) for n in names])
    return (nearest / _SYSTEM_TEMPERATURE).softmax(0)


def _candidates(space: Space, system: str, level: int | None) -> tuple[str, int | None, Tensor]:
    """The system and level that parents come from, and their rows. None of them is retired."""
    current = [~pl.col("retired")]
    if not has_levels(f"{system}:"):
        if level is not None:
            raise KgError(
                f"{system} has no fixed levels: any concept can be a parent. Omit --level."
            )
    else:
        level = level or (3 if system in GROUPERS.values() else 4)
        system = GROUPERS.get(system, system) if level <= 3 else system
        current.append(pl.col("level") == level)
    return system, level, space.where(pl.col("system") == system, *current)


def _ranker(
    space: Space, system: str, level: int | None, k: int
) -> Callable[[Names], list[Ranking]]:
    system, level, rows = _candidates(space, system, level)
    table = space.concepts[rows.numpy()]
    have_children = torch.tensor(table["parent"].to_list())
    parents = Parents(system, level, space.run.embeddings.node[rows], have_children)
    calibrations = [Calibration(**fields) for fields in space.run.record.calibrations]
    calibrated = find(calibrations, system, level).families > 0
    concepts = table.select("id", "name", "level").to_dicts()

    def rank(texts: Names) -> list[Ranking]:
        if not concepts:
            raise KgError(
                f"The run {space.run.record.name} has no {system} concept at level {level}. Give "
                "another --level or --system, or load those concepts and run `kg train`."
            )
        if level == LEVELS:
            return [
                _same_meaning(space, texts[row], rows, k)
                for row in torch.arange(len(texts.text))[:, None]
            ]
        scores = parents.scores(space.run.model, calibrations, space.points_of(texts))
        chances, columns = (x.tolist() for x in scores.softmax(1).topk(min(k, len(concepts))))
        return [
            [
                concepts[column] | {"score": chance, "confidence": chance if calibrated else None}
                for column, chance in zip(*row, strict=True)
            ]
            for row in zip(columns, chances, strict=True)
        ]

    return rank


def _same_meaning(space: Space, text: Names, rows: Tensor, k: int) -> Ranking:
    """Nothing lies below level 5, so its candidates are the codes that a search finds."""
    fields = {"level": LEVELS, "confidence": None}
    found = matches(space, text, rows, k)
    return [{key: row[key] for key in ("id", "name", "score")} | fields for row in found]
