"""A download of the OMOP vocabularies from Athena, which is streamed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import polars as pl

from hcoe.common.progress import progress
from kg.errors import InputError
from kg.parsing.files import InputFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows
from kg.readers.vocabularies.collector import Collector, ParsedSource
from kg.readers.vocabularies.map_parts import part_of_map
from kg.terminology.code_cells import malformed
from kg.terminology.codes import system_called
from kg.terminology.statements import VALUE, Authority
from kg.terminology.systems import PREFIX_HIERARCHIES, SYSTEMS

SOURCE = "OMOP"


def _layout(**columns: str) -> Layout:
    required = {name: (header,) for name, header in columns.items()}
    optional = {"invalid": ("invalid_reason",), "language": ("language_concept_id",)}
    return Layout(required, optional, bare_tabs=True, streamed=True, literal=True)


CONCEPTS = _layout(
    key="concept_id", name="concept_name", vocabulary="vocabulary_id", code="concept_code"
)
RELATIONSHIPS = _layout(key="concept_id_1", other="concept_id_2", type="relationship_id")
SYNONYMS = _layout(key="concept_id", term="concept_synonym_name")
VOCABULARIES = _layout(vocabulary="vocabulary_id", version="vocabulary_version")

_SYSTEMS = ("ATC", "ICD10", "ICD10CM", "ICD10PCS", "ICD9CM", "ICD9PROC", "SNOMED")
_SUCCESSORS = {
    "Concept same_as to": "same as",
    "Concept replaced by": "replaced by",
    "Concept poss_eq to": "possibly equivalent to",
    "Concept alt_to to": "alternative",
    "Concept was_a to": "was a",
}
_ENGLISH = "4180186"
_IS_VALUE = pl.col("type") == "Maps to value"
_IS_MAP = (pl.col("type") == "Maps to") | _IS_VALUE
_NOT_LOADED = "relationships of concepts that are not loaded"
_INVALID = pl.col("invalid").is_in(["D", "U"])


def is_athena(file: InputFile) -> bool:
    return any(layout.matches(file) for layout in (CONCEPTS, RELATIONSHIPS, SYNONYMS, VOCABULARIES))


def read(files: list[InputFile], system: str | None = None) -> ParsedSource:
    """`files` are those of one download. `system` names a vocabulary to take beside kg's own."""
    folder = files[0].path.parent
    found = Collector(files[0], folder.resolve().name.removesuffix(".zip"))
    concepts = _stream(found, files, CONCEPTS, lambda rows: _concepts(rows, system))
    if concepts is None:
        problem = "the Athena download has no rows of CONCEPT.csv. Load its whole folder or zip."
        raise InputError(folder, None, problem)
    concepts.agree("key", "id", "code")
    ids = concepts.frame.select("key", "id", "system").unique("key")
    # A code that Athena has twice is named by the row that is still valid. CONCEPT_CPT4.csv has
    # no names, and Athena's own program copies its rows to CONCEPT.csv with them.
    best_first = concepts.frame.sort(_INVALID, pl.col("name") == "", "line")
    concepts = replace(concepts, frame=best_first).distinct("id")
    found.concepts(concepts, Authority.SECOND_HAND, retired=_INVALID)
    if terms := _stream(found, files, SYNONYMS, lambda rows: _synonyms(rows, ids)):
        found.synonyms(terms)
    if links := _stream(found, files, RELATIONSHIPS, lambda rows: _links(rows, ids)):
        _state_links(found, links)
    return found.finish(release=_release(_stream(found, files, VOCABULARIES, lambda rows: rows)))


def _stream(
    found: Collector, files: list[InputFile], layout: Layout, narrow: Callable[[Rows], Rows]
) -> Rows | None:
    """What `narrow` keeps of the files that have `layout`."""
    kept = []
    for file in filter(layout.matches, files):
        with progress(f"Reading {file.path.name}", None) as advance:
            for rows in Rows.in_parts(file, layout, found.skipped):
                kept.append(narrow(rows))
                advance(len(rows.frame))
    return replace(kept[0], frame=pl.concat(rows.frame for rows in kept)) if kept else None


def _concepts(rows: Rows, extra: str | None) -> Rows:
    vocabulary = pl.col("vocabulary")
    own = [extra] if extra and extra not in SYSTEMS else []
    systems = {name: system_called(name, own) for name in rows["vocabulary"].unique().sort()}
    for name, system in systems.items():
        if system not in (*_SYSTEMS, *own):
            rows = rows.skip(vocabulary == name, f"concepts of {name}, which --system can ask for")
    rows = rows.with_columns(
        system=vocabulary.replace_strict(systems, return_dtype=pl.String)
    ).skip(pl.col("code") == "", "no code")
    known = pl.col("system").is_in(list(SYSTEMS))
    coded = rows.where(known).try_identify("code", pl.col("system"))
    numeric = pl.col("system").is_in(["SNOMED", "ICD9CM", "ICD9PROC"]) & ~_INVALID
    coded.refuse(
        pl.col("id").is_null() & numeric & pl.col("code").str.contains(r"^[\d.,]+(E\+\d+)?$"),
        lambda row: malformed(row["system"], row["code"]),
    )
    coded = coded.skip(pl.col("id").is_null(), "headings and other concepts that are no code")
    others = rows.where(~known).with_columns(id=pl.format("{}:{}", "system", "code"))
    return replace(rows, frame=pl.concat([coded.frame.drop("code_system"), others.frame]))


def _synonyms(rows: Rows, ids: pl.DataFrame) -> Rows:
    rows = rows.skip(~pl.col("language").is_in(["", _ENGLISH]), "synonyms not in English", None)
    rows = replace(rows, frame=rows.frame.join(ids, on="key", how="left", maintain_order="left"))
    return rows.skip(pl.col("id").is_null(), "synonyms of concepts that are not loaded", "key")


def _links(rows: Rows, ids: pl.DataFrame) -> Rows:
    kind = pl.col("type")
    rows = rows.skip(_INVALID, "relationships that are no longer valid", "type")
    wanted = _IS_MAP | kind.is_in(["Is a", *_SUCCESSORS])
    rows = rows.skip(~wanted, "relationships that are no parent, map or successor", "type")
    rows = rows.skip(pl.col("key") == pl.col("other"), "maps of a concept to itself", "key")
    ends = ids.rename({"key": "other", "id": "other_id", "system": "other_system"})
    frame = rows.frame.join(ids, on="key", how="left", maintain_order="left")
    rows = replace(rows, frame=frame.join(ends, on="other", how="left", maintain_order="left"))
    # A map to a concept that is not loaded stays for now: it makes the code's other maps parts.
    absent = pl.col("id").is_null() | (pl.col("other_id").is_null() & ~_IS_MAP)
    return rows.skip(absent, _NOT_LOADED, "key")


def _state_links(found: Collector, rows: Rows) -> None:
    kind, is_a = pl.col("type"), pl.col("type") == "Is a"
    rows = rows.skip(pl.col("id") == pl.col("other_id"), "maps of a concept to itself", "key")
    across = pl.col("system") != pl.col("other_system")
    rows = rows.skip(is_a & across, "parents in another vocabulary", "id")
    # Athena links an ICD code to all of its ancestors, and not to its parent alone.
    by_prefix = pl.col("system").is_in(list(PREFIX_HIERARCHIES))
    rows = rows.skip(is_a & by_prefix, "parents that follow from the codes themselves", "id")
    rows.where(is_a).check_hierarchy("id", "other_id")
    found.edges(rows.where(is_a), "IS_A", "id", "other_id")
    _state_maps(found, rows.where(_IS_MAP))
    successors = rows.where(kind.is_in(list(_SUCCESSORS)))
    found.edges(successors, "REPLACED_BY", "id", "other_id", association=kind.replace(_SUCCESSORS))


def _state_maps(found: Collector, rows: Rows) -> None:
    """In OMOP a code means all of its targets together, so each is a choice list of its own."""
    target = pl.struct(value=_IS_VALUE, target=pl.coalesce("other_id", "other"))
    rows = rows.with_columns(place=target.rank("dense").over("id"))
    rows = rows.with_columns(several=(pl.col("place").max().over("id") > 1) | _IS_VALUE)
    rows = rows.skip(pl.col("other_id").is_null(), _NOT_LOADED, "key")
    part = part_of_map(pl.col("several"), pl.col("place"))
    value = pl.when(_IS_VALUE).then(pl.lit(VALUE))
    found.edges(rows, "MAPS_TO", "id", "other_id", source=SOURCE, association=value, **part)


def _release(vocabularies: Rows | None) -> str | None:
    """The download's own version stands under the vocabulary None, as in v5.0 27-FEB-25."""
    if vocabularies:
        for version in vocabularies.where(pl.col("vocabulary") == "None")["version"]:
            with suppress(ValueError):
                return f"{datetime.strptime(version[-9:], '%d-%b-%y'):%Y-%m-%d}"
    return None
