"""Finds columns that could be the patient, in a corpus where none is known to be.

`min_count=` must count patients. If it counted notes, one patient's many notes would lift a pair of
their diagnoses into the graph.
"""

import re
from collections import defaultdict

import polars as pl

from kg.parsing.choices import fold, has_word
from kg.parsing.files import InputFile
from kg.parsing.rows import Rows
from kg.terminology.code_cells import is_placeholder

_A_PERSON = (
    r"pa[tcz]ient\w*|pat|pt|p(at|t)?id|pat(no|nr|num)|subj\w*|usubjid|person\w*|member\w*|bene\w*"
    r"|participant\w*|enrol\w*|client|individual|mrn|empi|nhs|chi|ssn|eid|pseudo\w*|surname"
    r"|(first|last|full) name"
)
_AN_ATTRIBUTE = (
    r"age|sex|gender|race|ethnicity|years?|months?|quarter|\w*days?|\w*poa|hours?|los|length|weight|height"
    r"|date|time|dob|type|status|class|category|unit|ward|department|specialty|service|language"
    r"|insurance|payer|source|disposition|section|split|fold|set|version|label|drg|region|state"
    r"|cost|charges?|start|end|begin|stop|off|offset|seq|rank|count|score|confidence|acc|accuracy"
    r"|similarity|text|span|term|description|value|mark|annotator|model|title|sentence|snippet"
    r"|created|modified|updated|admit\w*|discharg\w*|remarks?|comments?"
)
# Dates, fractions, flags, sexes and passages of text.
_NO_ID = (
    r"(?i)^(\d{1,4}([-/.]\d\d?[-/.]|[-/ ][a-z]{3}[-/ ])\d{2,4}([T ].*)?"
    r"|-?\d*[.,]\d*[1-9]\d*"
    r"|true|false|yes|no|[mfuyn]|male|female|other|unknown|.{65,})$"
)
_NOTES_PER_VALUE = 500
"""Words or small numbers that so many notes share are an attribute, whatever their header."""


class Suspects:
    """The unread columns that have one value for each note."""

    def __init__(self) -> None:
        self._values: dict[str, list[pl.DataFrame]] = defaultdict(list)
        self._seen: dict[str, tuple[InputFile, str]] = {}
        self._cleared: set[tuple[InputFile, str]] = set()

    def see_others(self, rows: Rows, key: str) -> None:
        """Take note of the table's unread columns. `key` is the column of the note or the visit."""
        for column, header in rows.others.items():
            if not (has_word("name", header) and _follows_the_code(rows, column)):
                self.see(rows.file, header, rows.frame.select(note=key, value=column))

    def see(self, file: InputFile, header: str, cells: pl.DataFrame) -> None:
        """Take note of one column. `cells` has the `note` and the `value` of some of its rows."""
        if has_word(_AN_ATTRIBUTE, header) and not _may_be_an_id(header):
            return
        if (file, header) not in self._cleared:
            pairs = cells.remove(
                is_placeholder(pl.col("value")) & (pl.col("value") != "0")
            ).unique()
            if pairs["note"].is_duplicated().any() and not has_word(_A_PERSON, header):
                self._cleared.add((file, header))
            elif header not in file.usage.used:
                self._values[fold(header)].append(pairs)
                self._seen.setdefault(fold(header), (file, header))

    def refuse(self) -> None:
        found = [
            (file, header)
            for key, (file, header) in self._seen.items()
            if (file, header) not in self._cleared
            and _could_be(header, pl.concat(self._values[key]).unique()["value"])
        ]
        if found:
            found.sort(key=lambda item: not has_word(_A_PERSON, item[1]))
            file, header = found[0]
            others = "".join(f", as could {other!r}" for _, other in found[1:4])
            raise file.error(
                None,
                f"the column {header!r} could be the patient{others}. `min_count=` must count "
                f"patients, or one patient's notes can put their diagnoses in the graph. Give "
                f'`patient_column={header!r}`, or `patient_column="none"` if no column is.',
            )


def _may_be_an_id(header: str) -> bool:
    """Tell headers such as unit_no and OMOP's person_source_value from such as patient_age."""
    numbered = has_word("id|key|no|nr|num|number", header) and not has_word("seq|type", header)
    return numbered or (has_word(_A_PERSON, header) and has_word("value", header))


def _follows_the_code(rows: Rows, column: str) -> bool:
    if "code" not in rows.frame.columns:
        return False
    return (
        rows.frame.n_unique(["code", column]) == rows["code"].n_unique() == rows[column].n_unique()
    )


def _could_be(header: str, values: pl.Series) -> bool:
    """Judge a column by its value for each note. If no two share one, counting notes is right."""
    distinct = values.unique()
    if distinct.str.contains(_NO_ID).all():
        return False
    if has_word(_A_PERSON, header):
        return True
    flags = len(distinct) == 2 and all(re.fullmatch("[01yn]", value, re.I) for value in distinct)
    plain = distinct.str.contains(r"^(\D*|\d\d?)$").all()
    common = plain and len(values) >= _NOTES_PER_VALUE * len(distinct)
    return len(distinct) < len(values) and not (flags or common)
