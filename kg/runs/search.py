"""Concepts for free text, by their names and by where the text lands in the ball."""

import re
from typing import Any

import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import normalize

from hcoe.default.model import TextModel
from hcoe.default.spelling import hashed
from hcoe.names import Names
from kg.query.related import check_k
from kg.runs.space import Space

_SHORTLIST = 2000
_BALL_WEIGHT = 0.4
_SPELLING_WEIGHT = 0.2
_MISMATCH = 0.1
_EITHER_OR = (("left", "right", "bilateral", "unspecified"), ("initial", "subsequent", "sequela"))
_NAMES_AT_ONCE = 16384


def search(space: Space, text: str, k: int = 10, system: str | None = None) -> list[dict[str, Any]]:
    """`id`, `name`, `score`, `retired` and the name or synonym that `matched`, best first.

    A score is at most 1, which a concept gets if the text is its name or synonym.
    """
    check_k(k)
    rows = space.where(pl.col("system").is_in([space.system(system)] if system else space.systems))
    query = space.encode([text])
    return matches(space, query, rows, k)


def matches(space: Space, query: Names, rows: Tensor, k: int) -> list[dict[str, Any]]:
    """The best `k` of the concepts `rows` for one encoded text."""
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
    ranked = table.sort(-pl.col("score"), "retired", pl.col("text") != pl.col("name"), "id")
    top = ranked.unique("id", keep="first", maintain_order=True).head(k)
    return top.select("id", "name", "score", "retired", matched="text").to_dicts()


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


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"[\s,]+", " ").str.strip_chars()
