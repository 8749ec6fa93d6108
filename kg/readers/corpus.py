"""From annotation files to a corpus's co-occurrence statements. Only counts come out."""

from dataclasses import dataclass

import polars as pl

from kg.cooccurrence import pair_statistics
from kg.errors import KgError
from kg.readers import annotations
from kg.readers.collector import Reading
from kg.readers.files import InputFile
from kg.readers.rows import Ledger
from kg.statements import STATED_CONCEPTS, Authority, Statements, conformed, edge_table

DEFAULT_MIN_COUNT = 5


@dataclass(frozen=True)
class Corpus:
    """How to read annotated notes. `min_count` is in patients, or notes where they are unknown."""

    name: str
    min_count: int = DEFAULT_MIN_COUNT
    name_column: str | None = None

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise KgError("The corpus needs a name. Give --corpus NAME.")
        if self.min_count < 1:
            raise KgError(f"--min-count is {self.min_count}. Give 1 or more.")


def read(files: list[InputFile], corpus: Corpus, system: str | None = None) -> Reading:
    """The files are one corpus: a note that is in several of them is one note."""
    ledger = Ledger(corpus.name)
    mentions = _mentions(files, corpus, system, ledger)
    unit = "notes" if mentions["patient"].is_null().all() else "patients"
    mentions = mentions.with_columns(patient=pl.coalesce("patient", "document"))

    pairs = pair_statistics(mentions)
    kept = pairs.filter(pl.col("support") >= corpus.min_count)
    edges = kept.select(
        "start",
        "end",
        "count",
        "npmi",
        type=pl.lit("CO_OCCURS_WITH"),
        corpus=pl.lit(corpus.name),
        stratum=pl.lit("all"),
    )
    concepts = _concepts(mentions)
    common = concepts.filter(pl.col("support") >= corpus.min_count)
    # What is rare can identify someone, so it is counted and never named.
    rare = f"in fewer than {corpus.min_count} {unit} (--min-count)"
    ledger.count(f"concepts {rare}", len(concepts) - len(common), [])
    ledger.count(f"pairs {rare}", len(pairs) - len(kept), [])
    statements = Statements(conformed(STATED_CONCEPTS, [common]), edge_table(edges))
    return Reading(corpus.name, statements, ledger.entries())


def _mentions(
    files: list[InputFile], corpus: Corpus, system: str | None, ledger: Ledger
) -> pl.DataFrame:
    parts = [annotations.read(file, ledger, system, corpus.name_column) for file in files]
    mentions = pl.concat(rows.frame.with_columns(file=n) for n, rows in enumerate(parts))
    patient = pl.col("patient")
    for number in mentions.filter(patient.is_null() != patient.first().is_null())["file"].head(1):
        problem = "only some files of the corpus have a patient column. Add it to all."
        raise files[number].error(None, problem)
    disputed = mentions.filter(patient != patient.first().over("document"))
    for number, line in disputed.select("file", "line").head(1).iter_rows():
        problem = "this note has another patient on an earlier row. Make note ids unique."
        raise files[number].error(line, problem)
    if mentions["concept"].is_null().all():
        raise files[0].error(None, "no annotation has a code. Check the code column.")
    return mentions.drop("file", "line")


def _concepts(mentions: pl.DataFrame) -> pl.DataFrame:
    """Each concept, with the name that the most patients' notes give it."""
    coded = mentions.drop_nulls("concept")
    names = (
        coded.drop_nulls("name")
        .group_by("concept", "name")
        .agg(uses=pl.col("patient").n_unique(), length=pl.col("name").str.len_chars().first())
        .sort("uses", "length", "name", descending=[True, False, False])
        .unique("concept", keep="first")
    )
    return (
        coded.group_by("concept")
        .agg(support=pl.col("patient").n_unique())
        .join(names, on="concept", how="left")
        .select(id="concept", name="name", authority=int(Authority.NOTES), support="support")
        .sort("id")
    )
