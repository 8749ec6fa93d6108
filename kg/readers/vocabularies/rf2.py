"""A SNOMED CT release in RF2: concepts, terms, parents, successors and the ICD-10 map."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from kg.errors import InputError
from kg.parsing.rows import Rows
from kg.readers.vocabularies.collector import Collector
from kg.readers.vocabularies.map_parts import part_of_map
from kg.readers.vocabularies.rf2_files import UNPUBLISHED, current_rows, sort_files
from kg.readers.vocabularies.snomed import FSN_TAG, UNTAGGED_FSN
from kg.terminology.releases import release_in, release_key
from kg.terminology.statements import Authority

_FSN, _SYNONYM = "900000000000003001", "900000000000013009"
_IS_A, _INFERRED = "116680003", "900000000000011006"
_PREFERRED = "900000000000548007"
_DIALECTS = {"900000000000509007": 0, "900000000000508004": 1}  # US, then British English
_MAPS = {"447562003": "ICD10", "6011000124106": "ICD10CM"}
_ASSOCIATIONS = {
    "900000000000527005": "same as",
    "900000000000526001": "replaced by",
    "900000000000523009": "possibly equivalent to",
    "1186921001": "possibly replaced by",
    "1186924009": "partially equivalent to",
    "900000000000530003": "alternative",
    "900000000000528000": "was a",
}
_CORE = {
    "concepts": "sct2_Concept",
    "descriptions": "sct2_Description",
    "relationships": "sct2_Relationship",
}


def read(found: Collector) -> None:
    """Read one release. Its ICD-10 map may also come alone."""
    release = _Release(found)
    if any(release.parts[part] for part in _CORE) or not release.parts["maps"]:
        concepts = release.concepts()
        release.state_concepts(concepts)
        release.state_parents(concepts)
        release.state_successors(concepts)
        found.lists = ["SNOMED"]
    release.state_maps()
    found.release = max(release.dates, key=release_key)


class _Release:
    def __init__(self, found: Collector) -> None:
        self.found = found
        self.parts, _ = sort_files(found.files)
        self.dates = [release_in(file.label) for file in found.files]

    def concepts(self) -> Rows:
        rows = self._core("concepts", lambda rows: rows.identify("key", "SNOMED"))
        flag = pl.col("active").cast(pl.Int8).cast(pl.String)
        rows.with_columns(flag=flag).agree("id", "flag", "active flag")
        return rows.distinct("id")

    def state_concepts(self, concepts: Rows) -> None:
        terms = _of_known(self._core("descriptions", _terms), concepts, "descriptions")
        terms = terms.with_columns(fsn=pl.when(pl.col("type") == _FSN).then("term"))
        terms = terms.with_columns(term=pl.coalesce(UNTAGGED_FSN, "term"), tag=FSN_TAG)
        # The preferred synonym names a concept, else its FSN, else any synonym. English is first.
        ranked = terms.frame.join(self._preferred(), on="key", how="left").with_columns(
            foreign=pl.col("language") != "en",
            rank=pl.when(pl.col("type") == _FSN).then(3).otherwise(pl.col("rank").fill_null(4)),
        )
        best = ranked.group_by("id").agg(
            name=pl.col("term").sort_by("foreign", "rank", "term").first(),
            fsn=pl.col("fsn").sort_by("foreign", "term").drop_nulls().first(),
            tag=pl.col("tag").sort_by("foreign", "term").drop_nulls().first(),
        )
        named = concepts.join(best, "id")
        self.found.concepts(
            named,
            Authority.OFFICIAL,
            retired=~pl.col("active"),
            semantic_tag=pl.col("tag"),
            fsn=pl.col("fsn"),
        )
        self.found.synonyms(terms)

    def state_parents(self, concepts: Rows) -> None:
        rows = _of_known(self._core("relationships", _parents), concepts, "relationships")
        retired = concepts.where(~pl.col("active"))["id"].implode()
        stale = pl.col("id").is_in(retired) | pl.col("target_id").is_in(retired)
        rows = rows.skip(stale, "is-a relationships of a retired concept")
        rows.check_hierarchy("id", "target_id")
        self.found.edges(rows.distinct("id", "target_id"), "IS_A", "id", "target_id")

    def state_successors(self, concepts: Rows) -> None:
        if rows := self._current("associations", _successors):
            rows = _of_known(rows, concepts, "associations")
            active = concepts.where(pl.col("active"))["id"].implode()
            rows = rows.skip(pl.col("id").is_in(active), "associations of a concept still in use")
            association = pl.col("refset").replace(_ASSOCIATIONS)
            self.found.edges(rows, "REPLACED_BY", "id", "target_id", association=association)

    def state_maps(self) -> None:
        if rows := self._current("maps", _maps):
            # A concept needs a code of each group, also of one whose rows cannot be used.
            rows = rows.with_columns(several=pl.col("group").n_unique().over("id", "refset") > 1)
            rows = _certain_targets(rows).distinct("id", "target_id", "group")
            part = part_of_map(pl.col("several"), pl.col("group"))
            self.found.edges(rows, "MAPS_TO", "id", "target_id", source="SNOMED CT", **part)

    def _preferred(self) -> pl.DataFrame:
        """List the `key` of each preferred description, and the `rank` of its best dialect."""
        rows = self._current("languages", _preferences)
        if rows is None:
            return pl.DataFrame(schema={"key": pl.String, "rank": pl.Int64})
        return rows.frame.group_by(key="code").agg(pl.col("rank").min())

    def _core(self, part: str, narrow: Callable[[Rows], Rows]) -> Rows:
        if rows := self._current(part, narrow):
            return rows
        raise InputError(
            self.parts[part][0].path if self.parts[part] else self.found.place,
            None,
            f"the SNOMED CT release has no rows of {_CORE[part]}, as a Snapshot or Full file. "
            "Load the whole release, as its folder or zip.",
        )

    def _current(self, part: str, narrow: Callable[[Rows], Rows]) -> Rows | None:
        if rows := current_rows(self.parts[part], part, self.found.skipped, narrow):
            published = rows.where(pl.col("time") != UNPUBLISHED)["time"]
            self.dates.append(release_in(str(published.max())))
        return rows


def _of_known(rows: Rows, concepts: Rows, what: str) -> Rows:
    unknown = ~pl.col("id").is_in(concepts["id"].implode())
    return rows.skip(unknown, f"{what} of a concept that the release lacks")


def _terms(rows: Rows) -> Rows:
    rows = rows.skip(~pl.col("active"), "inactive descriptions", "key")
    rows = rows.skip(~pl.col("type").is_in([_FSN, _SYNONYM]), "definitions", "key")
    return rows.identify("code", "SNOMED")


def _parents(rows: Rows) -> Rows:
    rows = rows.skip(~pl.col("active"), "inactive relationships", "key")
    inferred_is_a = (pl.col("type") == _IS_A) & (pl.col("kind") == _INFERRED)
    rows = rows.skip(~inferred_is_a, "relationships other than the inferred is-a", "key")
    return rows.identify("code", "SNOMED").identify("target", "SNOMED", "target_id")


def _preferences(rows: Rows) -> Rows:
    preferred = pl.col("active") & (pl.col("acceptability") == _PREFERRED)
    rows = rows.skip(~preferred, "language rows that do not make a term preferred")
    rank = pl.col("refset").replace_strict(_DIALECTS, default=2, return_dtype=pl.Int64)
    return replace(rows, frame=rows.frame.select("line", "key", "time", "code", rank=rank))


def _successors(rows: Rows) -> Rows:
    rows = rows.skip(~pl.col("active"), "inactive associations")
    historical = pl.col("refset").is_in(list(_ASSOCIATIONS))
    rows = rows.skip(~historical, "associations that name no successor")
    return rows.identify("code", "SNOMED").identify("target", "SNOMED", "target_id")


def _maps(rows: Rows) -> Rows:
    rows = rows.skip(~pl.col("active"), "inactive map rows")
    rows = rows.skip(~pl.col("refset").is_in(list(_MAPS)), "maps to another system than ICD-10")
    rows = rows.identify("code", "SNOMED").skip(pl.col("target") == "", "map rows with no target")
    group = pl.col("group").cast(pl.UInt16, strict=False)
    rows.refuse(
        group.is_null(),
        lambda row: f"mapGroup is {row['group'][:60]!r}, not a number. Use the file as published.",
    )
    return rows.with_columns(group)


def _certain_targets(rows: Rows) -> Rows:
    always = pl.col("rule").str.to_uppercase().is_in(["", "TRUE", "OTHERWISE TRUE"])
    rows = rows.skip(~always, "map rows that hold only under a condition, such as age or sex")
    rows = rows.try_identify("target", pl.col("refset").replace(_MAPS), "target_id")
    return rows.skip(pl.col("target_id").is_null(), "map targets that are no whole code", "target")
