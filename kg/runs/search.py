"""Concepts for free text, by their names and by where the text lands in the ball."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import normalize

from hcoe.data.names import Names
from hcoe.recipes.default.model import TextModel
from hcoe.recipes.default.pieces import hashed
from kg.common.limits import check_k
from kg.runs.code_index import Query
from kg.runs.space import Space

_SHORTLIST = 2000
_BALL_WEIGHT = 0.4
_SPELLING_WEIGHT = 0.2
_MISMATCH = 0.1
_EITHER_OR = (("left", "right", "bilateral", "unspecified"), ("initial", "subsequent", "sequela"))
_NAMES_AT_ONCE = 16384


def search(space: Space, text: str, k: int = 10, system: str | None = None) -> list[dict[str, Any]]:
    """`id`, `name`, `score`, `retired` and the text that `matched`, best first.

    A score is at most 1, which a concept gets if the text is its code, name or synonym. After the
    concept of a code come those that its name finds. One whose vector is out of date has `stale`.
    """
    found = ranked(space, text, k, system)
    warn_of(space, found, [space.system(system)] if system else None)
    return found


def ranked(space: Space, text: str, k: int, system: str | None) -> list[dict[str, Any]]:
    """As `search`, for a caller that asks several times, and then calls `warn_of` once."""
    check_k(k)
    system = space.system(system) if system else None
    rows = space.where(pl.col("system").is_in([system] if system else space.systems))
    query = space.codes.query(text, system) if isinstance(text, str) else Query(text, [])
    return matches(space, space.encode([query.words]), rows, k, query.rows)


def warn_of(space: Space, found: Iterable[dict[str, Any]], systems: list[str] | None) -> None:
    """Say if stale or missing vectors affect what was `found` in `systems`, or in all."""
    space.staleness.warn((row["id"] for row in found), systems, by_text=True)


def matches(
    space: Space, query: Names, rows: Tensor, k: int, coded: Sequence[int] = ()
) -> list[dict[str, Any]]:
    """The best `k` of the concepts `rows` for one encoded text. Those in `coded` come first."""
    saved, model = space.run.embeddings, space.run.model
    owner = torch.tensor(saved.names["row"].to_numpy())
    (names,) = torch.where(torch.isin(owner, rows))
    score = similarity(space, query.features, names)[0]
    best = score.topk(min(len(names), _SHORTLIST + 4 * k)).indices
    names, score = names[best], score[best]
    found = saved.names[names.numpy()]
    if isinstance(model, TextModel):
        ball = normalize(saved.node[owner[names]]) @ normalize(space.points_of(query))[0]
        bags = model.spelling.bags(hashed([*query.text, *found["text"]]))
        spelling = torch.from_numpy((bags[1:] @ bags[:1].T).toarray()[:, 0])
        rest = 1 - _BALL_WEIGHT - _SPELLING_WEIGHT
        score = rest * score + _BALL_WEIGHT * ball + _SPELLING_WEIGHT * spelling
    exact = _words(pl.col("text")) == _words(pl.lit(query.text[0]))
    scored = pl.lit(score.double().numpy()) - _MISMATCH * _mismatches(query.text[0])
    table = found.hstack(space.concepts[found["row"]].select("id", "name", "retired"))
    table = table.with_columns(score=pl.when(exact).then(1.0).otherwise(scored))
    other_case = _abbreviations(pl.col("text")) != _abbreviations(pl.lit(query.text[0]))
    order = -pl.col("score"), other_case, "retired", pl.col("text") != pl.col("name"), "id"
    table = table.sort(order).select("id", "name", "score", "retired", matched="text")
    if coded := [row for row in coded if row in rows]:
        code = pl.col("id").str.splitn(":", 2).struct.field("field_1")
        own = space.concepts[coded].with_columns(score=1.0, matched=code)
        table = pl.concat([own.select(table.columns), table])
    top = table.unique("id", keep="first", maintain_order=True).head(k).to_dicts()
    return list(map(space.staleness.marked, top))


def similarity(space: Space, features: Tensor, names: Tensor) -> Tensor:
    """The frozen encoder's cosine from each row of `features` to each of the run's `names`."""
    queries, known = normalize(features), space.run.embeddings.features
    chunks = names.split(_NAMES_AT_ONCE)
    return torch.cat([queries @ normalize(known[chunk].float()).T for chunk in chunks], dim=1)


def _mismatches(text: str) -> pl.Expr:
    """Counts a name's other side or encounter than the text's, which encoders barely tell apart."""
    words, count = set(re.findall(r"\w+", text.lower())), pl.lit(0)
    for choices in _EITHER_OR:
        if asked := words.intersection(choices):
            some, same = (rf"(?i)\b({'|'.join(options)})\b" for options in (choices, asked))
            count += pl.col("name").str.contains(some) & ~pl.col("name").str.contains(same)
    return count


def _abbreviations(text: pl.Expr) -> pl.Expr:
    """Its words in capitals, by which ALL differs from All."""
    return text.str.extract_all(r"\b[A-Z]{2,}\b").list.join(" ")


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"[\s,]+", " ").str.strip_chars()
