"""Concepts for free text, by their names and by where the text lands in the ball."""

import re
from collections.abc import Callable, Sequence

import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import normalize

from hcoe.data.names import Names
from kg.common.limits import MAX_K, check_k
from kg.query.folding import Rows, folded
from kg.runs.code_index import Query
from kg.runs.vectors import Vectors

_SHORTLIST = 2000
_MISMATCH = 0.1
_EITHER_OR = (("left", "right", "bilateral", "unspecified"), ("initial", "subsequent", "sequela"))
_NAMES_AT_ONCE = 16384


def search(
    space: Vectors, text: str, k: int = 10, system: str | None = None, fold: bool = False
) -> Rows:
    """Find the concepts that a text or a code means.

    A score is at most 1, which a concept gets if the text is its code, name or synonym. After the
    concept of a code come those that its name finds.

    Args:
        space: The run. The other arguments are those of `Space.search`.

    Returns:
        The rows of `Space.search` as dicts, which have `stale` only if it is true.

    Example::

        search(space, "kidney damage from diabetes", k=5)
    """
    check_k(k)
    system = space.system(system) if system else None
    rows = space.where(pl.col("system").is_in([system] if system else space.systems))
    query = space.codes.query(text, system) if isinstance(text, str) else Query(text, [])
    matches = Matches(space, space.encode([query.words]), rows, query.rows)
    found = folded(matches.best, k)[0] if fold else matches.best(k)
    space.staleness.warn((row["id"] for row in found), [system] if system else None, by_text=True)
    return found


def nearest_to_all(space: Vectors, ids: list[str], system: str) -> Callable[[int], Rows]:
    """Rank `system` by the mean distance to the concepts `ids`, and give any number of rows."""
    rows = space.where(pl.col("system") == space.system(system))
    distances = space.distance(ids, torch.from_numpy(space.points()[rows.numpy()])).mean(0)
    table = space.concepts[rows.numpy()].select("id", "name", "retired")
    table = table.insert_column(2, pl.Series("distance", distances.numpy())).sort("distance", "id")
    return lambda k: list(map(space.staleness.marked, table.head(k).to_dicts()))


class Matches:
    """Ranks the concepts `rows` for one encoded text. Those in `coded` come first.

    The encoder shortlists names, and the recipe's model scores each of them once.
    """

    def __init__(
        self, space: Vectors, query: Names, rows: Tensor, coded: Sequence[int] = ()
    ) -> None:
        self._space, self._query = space, query
        self._coded = [row for row in coded if row in rows]
        owner = torch.tensor(space.run.embeddings.names["row"].to_numpy())
        (names,) = torch.where(torch.isin(owner, rows))
        cosines = similarity(space, query.features, names)[0]
        self._cosines, best = cosines.topk(min(len(names), _SHORTLIST + 4 * MAX_K))
        self._names = names[best]
        self._scored: list[pl.DataFrame] = []

    def best(self, k: int) -> Rows:
        """Return the first `k` concepts. A larger `k` lengthens the shortlist."""
        space, new = self._space, slice(sum(map(len, self._scored)), _SHORTLIST + 4 * k)
        if len(self._names[new]):
            self._scored.append(self._score(self._names[new], self._cosines[new]))
        other_case = _abbreviations(pl.col("text")) != _abbreviations(pl.lit(self._query.text[0]))
        order = -pl.col("score"), other_case, "retired", pl.col("text") != pl.col("name"), "id"
        table = pl.concat(self._scored).sort(order)
        table = table.select("id", "name", "score", "retired", matched="text")
        if self._coded:
            code = pl.col("id").str.splitn(":", 2).struct.field("field_1")
            own = space.concepts[self._coded].with_columns(score=1.0, matched=code)
            table = pl.concat([own.select(table.columns), table])
        top = table.unique("id", keep="first", maintain_order=True).head(k).to_dicts()
        return list(map(space.staleness.marked, top))

    def _score(self, names: Tensor, cosines: Tensor) -> pl.DataFrame:
        run, text = self._space.run, self._query.text[0]
        found = run.embeddings.names[names.numpy()]
        node = run.embeddings.node[found["row"].to_list()]
        score = run.model.name_scores(self._query, found["text"].to_list(), node, cosines)
        exact = _words(pl.col("text")) == _words(pl.lit(text))
        scored = pl.lit(score.detach().double().numpy()) - _MISMATCH * _mismatches(text)
        table = found.hstack(self._space.concepts[found["row"]].select("id", "name", "retired"))
        return table.with_columns(score=pl.when(exact).then(1.0).otherwise(scored))


def similarity(space: Vectors, features: Tensor, names: Tensor) -> Tensor:
    """Return the encoder's cosine from each row of `features` to each of the run's `names`."""
    queries, known = normalize(features), space.run.embeddings.features
    chunks = names.split(_NAMES_AT_ONCE)
    return torch.cat([queries @ normalize(known[chunk].float()).T for chunk in chunks], dim=1)


def _mismatches(text: str) -> pl.Expr:
    """Count where a name's side or encounter is not the text's. Encoders barely see it."""
    words, count = set(re.findall(r"\w+", text.lower())), pl.lit(0)
    for choices in _EITHER_OR:
        if asked := words.intersection(choices):
            some, same = (rf"(?i)\b({'|'.join(options)})\b" for options in (choices, asked))
            count += pl.col("name").str.contains(some) & ~pl.col("name").str.contains(same)
    return count


def _abbreviations(text: pl.Expr) -> pl.Expr:
    """Return its words in capitals, by which ALL differs from All."""
    return text.str.extract_all(r"\b[A-Z]{2,}\b").list.join(" ")


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"[\s,]+", " ").str.strip_chars()
