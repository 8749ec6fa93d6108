"""Judges columns that say whether a row holds: `negated`, `relation`, `label`, `active` and so on.

No layout can list them all, so every column that a layout does not know is judged by its values
and its header. It is honoured if each of its values is understood. If it may rule rows out and
some value is not understood, the file is refused. `questions.py` has the words.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from kg.parsing.choices import has_word, words
from kg.parsing.rows import Rows

HOLDS = ""
"""The verdict on a row that nothing rules out. Any other verdict is the reason against it."""

_TRUE = "1|true|t|yes|y|x|ja|si|sí|oui|wahr|vrai|\N{CHECK MARK}"
_FALSE = "0|-1|false|f|no|n|nein|non|nee|falsch|faux"
_MOST_VALUES = 60
"""A column with more holds text, ids or measurements."""
_MOST_KINDS = 8
_NEVER = "(?!)"


@dataclass(frozen=True)
class Question:
    """The words by which a column may rule rows out. Patterns match lower-case words.

    Values: `against` has, for each reason to rule a row out, the values that give it, and
    `in_favour` the values that do not. `alarming` words are refused within longer text too.

    Headers: true rules a row out under one of `true_against`, and false does under one of
    `true_in_favour`. A column headed by a `topic` must be understood, as must one with a
    `vague_topic` if it tells rows apart. Under a `lenient` header, unknown values hold. Under one
    of `counts`, 0 rules a row out. `unrelated` columns are never judged. Where `harmless` is set, a
    column under any other header is refused if it sorts the rows into a few kinds, in a way that
    their codes do not explain.
    """

    doubt: str
    against: Mapping[str, str]
    in_favour: str
    true_against: Mapping[str, str]
    true_in_favour: str
    topic: str = _NEVER
    vague_topic: str = _NEVER
    lenient: str = _NEVER
    counts: str = _NEVER
    unrelated: str = _NEVER
    alarming: str = _NEVER
    harmless: str | None = None

    def verdict(self, header: str, value: str) -> str | None:
        """Return HOLDS, a reason against the row, or None if the value is not understood."""
        if value.isdecimal() and re.fullmatch(self.counts, words(header)):
            return HOLDS if int(value) else next(iter(self.against))
        if (flag := _flag(value)) is None:
            if not value or re.fullmatch(self.in_favour, text := words(value)):
                return HOLDS
            reasons = (why for why, found in self.against.items() if re.fullmatch(found, text))
            return next(reasons, None)
        if reason := self.ruled_out_by_true(header):
            return None if value.startswith("-") else reason if flag else HOLDS
        if re.fullmatch(self.true_in_favour, words(header)):
            return HOLDS if flag else next(iter(self.against))
        return None

    def ruled_out_by_true(self, header: str) -> str | None:
        if has_word("not|non", header):  # not_negated, which is then no flag that kg understands
            return None
        named = (why for why, found in self.true_against.items() if has_word(found, header))
        return next(named, None)


def _flag(value: str) -> bool | None:
    found = re.fullmatch(rf"(?:({_TRUE})|{_FALSE})(\.0)?", value.lower())
    return bool(found[1]) if found else None


class Judge:
    """The judge of one question, over the columns that a table's layout does not know.

    `within` is the column of the note, if rows are mentions. A column that is the same in all of
    a note's rows, such as the patient's sex, then does not tell mentions apart.
    """

    def __init__(self, question: Question, within: str | None = None) -> None:
        self._question, self._within = question, within
        self._values: dict[str, set[str]] = defaultdict(set)
        self.honoured: set[str] = set()

    def verdicts(self, rows: Rows) -> pl.Expr:
        """Give the reason against each row, or null."""
        found = [pl.lit(None, pl.String)]
        for column, header in rows.others.items():
            if has_word(self._question.unrelated, header):
                continue
            if (verdicts := self._judged(rows, column, header)) is not None:
                self.honoured.add(header)
                rows.file.usage.use(header, "whether a row holds")
                against = {value: why for value, why in verdicts.items() if why}
                found.append(
                    pl.col(column).replace_strict(against, default=None, return_dtype=pl.String)
                )
        return pl.coalesce(found)

    def holding(self, rows: Rows) -> Rows:
        """Keep the rows that nothing rules out, and count the others."""
        rows = rows.with_columns(verdict=self.verdicts(rows))
        for reason in self._question.against:
            rows = rows.skip(pl.col("verdict") == reason, reason)
        return rows

    def _judged(self, rows: Rows, column: str, header: str) -> dict[str, str | None] | None:
        """Give the verdict on each value, or None if the column does not answer the question."""
        question, values = self._question, self._values[column]
        if len(values) <= _MOST_VALUES or has_word(question.lenient, header):
            values |= set(rows[column].unique(maintain_order=True).head(10 * _MOST_VALUES))
        verdicts = {value: question.verdict(header, value) for value in values}
        if has_word(question.lenient, header):
            return verdicts if any(verdicts.values()) else None
        if question.alarming != _NEVER:
            alarming = pl.col(column).str.contains(f"(?i){question.alarming}")
            known = [value for value, verdict in verdicts.items() if verdict]
            self._refuse(rows, column, alarming & ~pl.col(column).is_in(known))
        if not self._answers(rows, column, header, verdicts):
            return None
        understood = [value for value, verdict in verdicts.items() if verdict is not None]
        self._refuse(rows, column, ~pl.col(column).is_in(understood))
        # Where some rows are ticked as right, the blank ones may be wrong or unchecked.
        if any(_flag(value) and verdicts[value] == HOLDS for value in values):
            self._refuse(rows, column, pl.col(column) == "")
        return verdicts

    def _answers(
        self, rows: Rows, column: str, header: str, verdicts: dict[str, str | None]
    ) -> bool:
        question, filled = self._question, verdicts.keys() - {""}
        if not filled:
            return False
        if question.ruled_out_by_true(header) or has_word(question.topic, header):
            return True
        if len(filled) > _MOST_VALUES:
            return False
        known = [value for value in filled if verdicts[value] is not None]
        if known and re.fullmatch(question.true_in_favour, words(header)):
            return True
        against = any(verdicts.values())
        if re.fullmatch(question.vague_topic, words(header)):
            return against or self._tells_apart(rows, column)
        if known and self._tells_apart(rows, column):
            return against or len(known) < len(filled)
        if against and len(known) == len(filled):
            if self._within:  # `negative` may then be the result of the visit's test
                ruled_out = [value for value in filled if verdicts[value]]
                self._refuse(rows, column, pl.col(column).is_in(ruled_out))
            return True
        wary = question.harmless is not None and not has_word(question.harmless, header)
        return wary and self._has_kinds(rows, column, filled)

    def _has_kinds(self, rows: Rows, column: str, filled: set[str]) -> bool:
        """Tell whether it has a few flags or words that the drug or the code does not explain."""
        flags = all(_flag(value) is not None for value in filled)
        few = len(filled) <= _MOST_KINDS and all(re.fullmatch(r"\D{1,30}", text) for text in filled)
        if not ((flags or few) and self._tells_apart(rows, column)):
            return False
        for key in {"drug", "rxcui", "code"}.intersection(() if flags else rows.frame.columns):
            keys = rows[key].n_unique()
            if 1 < keys == rows.frame.n_unique([key, column]) and len(rows.frame) > 2:
                return False
        return True

    def _tells_apart(self, rows: Rows, column: str) -> bool:
        differs = pl.col(column) != pl.col(column).first().over(self._within or pl.lit(0))
        return bool(rows.frame.select(differs.any()).item())

    def _refuse(self, rows: Rows, column: str, condition: pl.Expr) -> None:
        header = rows.others[column]
        rows.refuse(
            condition,
            lambda row: (
                f"the column {header!r} may say that {self._question.doubt}, and kg cannot tell "
                f"what {'this cell' if rows.private else repr(row[column][:60])} means. Give "
                f"`where='{header}=VALUE'` for the rows that hold, or `ignore_column='{header}'` "
                "if it changes nothing."
            ),
        )
