"""From annotation files to a corpus's co-occurrence statements. Only counts come out."""

from dataclasses import dataclass

import polars as pl

from kg.cooccurrence import pair_statistics
from kg.errors import InputError, KgError
from kg.readers import annotations
from kg.readers.collector import Reading
from kg.readers.files import InputFile
from kg.statements import STATED_CONCEPTS, Authority, Statements, Unused, edge_table

DEFAULT_MIN_COUNT = 5

_MENTIONS = pl.Schema(dict.fromkeys(("document", "patient", "concept", "name"), pl.String()))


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
    uncoded = Unused(corpus.name, "annotations without a code")
    mentions = _mentions(files, corpus, system, uncoded)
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
    unused = [
        uncoded,
        Unused(corpus.name, f"concepts {rare}", len(concepts) - len(common)),
        Unused(corpus.name, f"pairs {rare}", len(pairs) - len(kept)),
    ]
    statements = Statements(common.drop("support").cast(STATED_CONCEPTS), edge_table(edges))
    return Reading(corpus.name, statements, [item for item in unused if item.count])


def _mentions(
    files: list[InputFile], corpus: Corpus, system: str | None, uncoded: Unused
) -> pl.DataFrame:
    rows: list[tuple[str, str | None, str | None, str | None]] = []
    patients: dict[str, str | None] = {}
    for file in files:
        for mention in annotations.read(file, uncoded, system, corpus.name_column):
            if rows and (mention.patient is None) != (rows[0][1] is None):
                problem = "only some files of the corpus have a patient column. Add it to all."
                raise InputError(file.path, None, problem)
            if patients.setdefault(mention.document, mention.patient) != mention.patient:
                problem = "this note has another patient on an earlier row. Make note ids unique."
                raise InputError(file.path, mention.line, problem)
            rows.append((mention.document, mention.patient, mention.concept, mention.name))
    if all(concept is None for _, _, concept, _ in rows):
        raise InputError(files[0].path, None, "no annotation has a code. Check the code column.")
    return pl.DataFrame(rows, _MENTIONS, orient="row")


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
        .select(id="concept", name="name", authority=int(Authority.MENTION), support="support")
        .sort("id")
    )
