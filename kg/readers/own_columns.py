"""The further columns of a user's table of codes: groups, maps, synonyms and what is retired."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import polars as pl

from kg.codes import SYSTEMS, known_or_own_system, system_called
from kg.readers import own_codes
from kg.readers.choices import fold, has_word, words
from kg.readers.collector import Collector
from kg.readers.notes.times import with_seconds
from kg.readers.qualifiers import Judge
from kg.readers.questions import IN_USE, MAPPED
from kg.readers.rows import Rows
from kg.readers.spelling import (
    CM_ONLY,
    WHO_ONLY,
    fitting,
    is_placeholder,
    joined_codes,
    official_ids,
)
from kg.readers.text import tidy
from kg.statements import Authority

_GROUP = (
    r"(sub|super)? ?(group|grp|category|cat|chapter|class|section|block|family|panel|domain|type"
    r"|kind|department|specialty|speciality|division)|level \d|lvl \d|belongs to|part of"
)
_NAME = "name|label|title|desc|description|text"
_SYNONYM = r"(synonyms?|alias(es)?|abbreviations?|aka|(alt|alternative|other|short) names?)( \d+)?"
_SUCCESSOR = "(replaced|superseded) by|successor|replacement"
_END = "(valid (to|until|end)|effective (to|end)|end|expiry|retire(d|ment)|inactive)( date| on)?"
_ABOUT_A_MAP = r"\b(codes?|cd|ids?|maps?|mapped|mapping|to|target|standard|concept|who)\b"
# Codes that little else looks like, whatever their header.
_DISTINCTIVE = {"ATC": r"^.{7}$", "ICD10CM": r"\.", "SNOMED": r"^\d{4,}[01]0\d$"}


def _filled(rows: Rows, column: str) -> pl.Series:
    return rows.frame.filter(~is_placeholder(pl.col(column)))[column]


def _unread(rows: Rows) -> dict[str, str]:
    used = rows.file.usage.used
    return {column: header for column, header in rows.others.items() if header not in used}


def with_retired(rows: Rows) -> Rows:
    """The rows with `retired`: by a column such as `active`, or by an end date that has passed."""
    retired = pl.lit(False)
    for column, header in rows.others.items():
        if re.fullmatch(_END, words(header)):
            ends = with_seconds(rows, column, needed=False)[column]
            # Whether the day or the month is first does not matter in another year.
            year, now = rows[column].str.extract(r"\b\d{4}\b", 0).cast(pl.Int64), datetime.now(UTC)
            past = (ends < now.timestamp()).fill_null(year < now.year)
            if past.count():
                rows.file.usage.use(header, "when a code was retired")
                retired |= pl.lit(past.fill_null(False))
    verdicts = Judge(IN_USE).verdicts(replace(rows, others=_unread(rows)))
    return rows.with_columns(retired=retired | verdicts.is_not_null())


def state_synonyms(found: Collector, rows: Rows) -> None:
    """Where no cell of a column has a bar, semicolons part the terms."""
    others = [key for key, header in rows.others.items() if re.fullmatch(_SYNONYM, words(header))]
    for column in ("synonyms", *others):
        barred = rows[column].str.contains(own_codes.SEVERAL, literal=True).any()
        terms = rows.one_each(
            pl.col(column).str.split(own_codes.SEVERAL if barred else ";"), "term"
        )
        found.synonyms(terms.where(~pl.col("term").is_in(own_codes.NO_VALUE)))
    for column in others:
        rows.file.usage.use(rows.others[column], "synonyms")


def state_successors(found: Collector, rows: Rows, system: str) -> None:
    for column, header in _unread(rows).items():
        if has_word(_SUCCESSOR, header):
            rows.file.usage.use(header, "successor")
            later = rows.one_each(pl.col(column).str.split(own_codes.SEVERAL), "above")
            later = later.with_columns(later=own_codes.id_of(pl.col("above"), rows, system))
            known = pl.col("retired") & pl.col("later").is_not_null()
            later = later.skip(~known, "successors of a code in use, or that the table lacks")
            found.edges(later, "REPLACED_BY", "id", "later", association="replaced by")


def state_maps(found: Collector, rows: Rows, own: bool) -> None:
    """Columns of another system's codes. Beside one of kg's systems, only those the user names."""
    named = {fold(header): system for header, system in rows.file.choices.maps.items()}
    targets = {}
    for column, header in _unread(rows).items():
        if fold(header) in named:
            targets[column] = known_or_own_system(named[fold(header)])
        elif own and (system := _mapped_system(rows, column, header)):
            targets[column] = system
    for column, system in targets.items():
        rows.file.usage.use(rows.others[column], f"map to {system}")
    if targets:
        rows = Judge(MAPPED).holding(replace(rows, others=_unread(rows)))
    for column, system in targets.items():
        maps = rows.one_each(joined_codes(pl.col(column)), "target")
        maps = maps.skip(is_placeholder(pl.col("target")), "placeholders for a map", "target")
        if system in SYSTEMS:
            maps = maps.skip(
                pl.col("target").str.contains(r"\w\s*[-\u2013]\s*\w"),
                "maps to a range of codes",
                "target",
            )
            maps = maps.identify("target", system, "target_id")
        else:
            maps = maps.with_columns(target_id=f"{system}:" + pl.col("target"))
        together = pl.col(column).str.contains(r"[+\u2020]\s*\w")
        found.edges(maps, "MAPS_TO", "id", "target_id", source=found.name, combination=together)


def _mapped_system(rows: Rows, column: str, header: str) -> str | None:
    """That which the header or the codes' prefix names. Codes under other headers are refused."""
    cells = _filled(rows, column).to_frame().select(joined_codes(pl.col(column)).explode())
    codes = cells.to_series().drop_nulls()
    if codes.is_empty() or codes.is_in(rows["code"].implode()).all():
        return None
    called = re.sub(_ABOUT_A_MAP, "", words(header))
    system = system_called(called) if re.search("[a-z]", called) else None
    if system == "ICD10" and not has_word("who", header):
        ids = official_ids("ICD10CM", codes).str
        system = (
            "ICD10"
            if ids.contains(WHO_ONLY).any() and not ids.contains(CM_ONLY).any()
            else "ICD10CM"
        )
    prefixes = codes.str.extract(r"^(\w+):").unique()
    if system is None and len(prefixes) == 1 and prefixes[0] in SYSTEMS:
        system = prefixes[0]
    if system and fitting(system, codes):
        return system
    for system, shape in _DISTINCTIVE.items():
        fits = official_ids(system, codes).is_not_null()
        if fits.sum() >= 0.9 * len(codes) and codes.filter(fits).str.contains(shape).any():
            raise rows.file.error(
                None,
                f"the column {header!r} holds codes such as {codes[0]!r}. Give --map-column "
                f"'{header}={system}' if each row maps to its code, or --ignore-column '{header}'.",
            )
    return None


def with_unheaded_parents(rows: Rows, system: str) -> Rows:
    """For a table with no parent column: `parent` from a column that holds the table's codes."""
    holding = [
        key for key, header in _unread(rows).items() if _holds_own(rows, key, header, system)
    ]
    if not holding:
        return rows
    header = rows.others[holding[0]]
    if len(holding) > 1 or not has_word(_GROUP, header):
        raise rows.file.error(
            None,
            f"the column {header!r} holds the table's own codes. Give --parent-column '{header}' "
            f"if they are parents, or --ignore-column '{header}'.",
        )
    rows.file.usage.use(header, "parent")
    return rows.with_columns(parent=pl.col(holding[0]))


def _holds_own(rows: Rows, column: str, header: str, system: str) -> bool:
    """Whether its cells are other rows' codes, or under a header such as `group` their names."""
    cells, cell = rows.where(~pl.col(column).is_in(["", "0", *own_codes.NO_VALUE])), pl.col(column)
    above = cells.frame.select(
        coded=own_codes.id_of(cell, rows, system), named=own_codes.id_by_name(cell, rows), own="id"
    )
    coded, named = (above[by].is_not_null() for by in ("coded", "named"))
    # Among codes that are small numbers, any count looks like one. A hierarchy also has roots.
    if cells[column].str.contains(r"^\d{1,3}(\.0)?$").all():
        return 0 < len(above) < len(rows.frame) and coded.all()
    if has_word(_GROUP, header):
        return bool((above["coded"] != above["own"]).any()) or named.all()
    return coded.all() and bool((above["coded"] != above["own"]).any())


def group_columns(rows: Rows) -> list[str]:
    """The unread columns that are headed like a category, and have something in them."""
    headed = (key for key, header in _unread(rows).items() if has_word(_GROUP, header))
    return [key for key in headed if rows[key].str.contains(r"[^\W01]|\w\w").any()]


def state_groups(found: Collector, rows: Rows, system: str, columns: list[str]) -> None:
    """Columns such as `chapter` and `category` give concepts above the codes, named by their cells.

    A group's code is its cell. Where one cell stands under several groups, as Other does, the
    code starts with that of the group above.
    """
    above = pl.lit(None, pl.String)
    rows = rows.with_columns(*map(_one_spelling, columns))
    for code, name in _levels(rows, columns):
        cell = pl.when(~pl.col(code).is_in(["", *own_codes.NO_VALUE])).then(code)
        rows = rows.with_columns(above=above, group=cell)
        shared = pl.col("above").n_unique().over("group") > 1
        taken = pl.col("group").is_in(rows["code"].implode())
        prefix = pl.coalesce("above", pl.lit(rows.others.get(code, "group")))
        group = (
            pl.when(shared | taken).then(pl.format("{} / {}", prefix, "group")).otherwise("group")
        )
        rows = rows.with_columns(group=group)
        groups = rows.where(pl.col("group").is_not_null()).with_columns(
            code=pl.col("group"), name=pl.col(name)
        )
        groups = own_codes.with_ids(groups, system).with_columns(
            parent=f"{system}:" + pl.col("above")
        )
        found.concepts(groups, Authority.OFFICIAL)
        found.edges(groups.where(pl.col("above").is_not_null()), "IS_A", "id", "parent")
        above = pl.coalesce("group", "above")
    grouped = rows.with_columns(parent=f"{system}:" + above).where(pl.col("parent").is_not_null())
    found.edges(grouped, "IS_A", "id", "parent")
    for column in set(columns) & rows.others.keys():
        rows.file.usage.use(rows.others[column], "group")


def _one_spelling(column: str) -> pl.Expr:
    """Cells that differ in case, spacing or a last full stop are as the first of them."""
    text = tidy(pl.col(column))
    return text.first().over(text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix("."))


def _levels(rows: Rows, columns: list[str]) -> list[tuple[str, str]]:
    """The column of each level's codes and that of its names, from the widest level down."""
    stems: dict[str, list[str]] = {}
    for column in sorted(columns, key=lambda key: has_word(_NAME, rows.others.get(key, ""))):
        stem = re.sub(rf"\b({_NAME}|code|cd|id|no)\b", "", words(rows.others.get(column, "")))
        stems.setdefault(stem.strip(), []).append(column)
    levels = [(pair[0], pair[-1]) for pair in stems.values()]
    levels.sort(key=lambda level: _filled(rows, level[0]).n_unique())
    for (wide, _), (narrow, _) in pairwise(levels):
        spread = rows.where(pl.col(narrow) != "").frame.group_by(narrow).n_unique()[wide] > 1
        if 2 * spread.sum() >= len(spread):
            raise rows.file.error(
                None,
                f"the columns {rows.others[wide]!r} and {rows.others[narrow]!r} group the codes in "
                "different ways. Give --parent-column the one that is the hierarchy.",
            )
    return levels
