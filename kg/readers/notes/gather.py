"""All the files of a corpus, as its notes."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from hcoe.progress import progress
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.counts import membership
from kg.cooccurrence.notes import Notes
from kg.errors import KgError
from kg.readers.bulk import positions
from kg.readers.discovery import single_file
from kg.readers.files import InputFile
from kg.readers.layout import fold
from kg.readers.notes import codiesp, medcat, stays, tables
from kg.readers.notes.documents import describe, drawn_lots
from kg.readers.notes.mentions import Mentions
from kg.readers.rows import Ledger
from kg.readers.snomed import without_semantic_tag


def is_companion(file: InputFile) -> bool:
    """Whether it may be a table of notes or of admissions."""
    return stays.is_notes(file) or stays.is_admissions(file)


def read(
    files: list[InputFile], companions: list[InputFile], corpus: Corpus, system: str | None
) -> Notes:
    """The files are one corpus: a note that is in several of them is one note.

    `companions` are the tables of notes and admissions that were found beside them.
    """
    notes = _given(corpus.notes) or [file for file in companions if stays.is_notes(file)]
    admissions = _given(corpus.admissions) or [*filter(stays.is_admissions, companions)]
    _check_columns([*files, *notes], corpus)
    ledger, mentions = Ledger(corpus.name), []
    with progress("Reading annotation files", len(files) if len(files) > 20 else 0) as advance:
        for file in files:
            mentions.append(_mentions(file, ledger, corpus, system))
            advance(1)
    documents = describe(mentions, notes, admissions, corpus, ledger)
    found = pl.concat((item.found for item in mentions), how="diagonal", rechunk=False)
    if (undescribed := positions(found["document"], documents["document"]) < 0).any():
        found = found.filter(~undescribed)
    if found.is_empty():
        reasons = "".join(f" Left out: {item.count:,} {item.reason}." for item in ledger.entries())
        raise files[0].error(None, f"no annotation has a code that counts.{reasons}")
    if corpus.name_column and "name" not in found.columns:
        problem = f"--name-column {corpus.name_column!r} is no column of names in these files."
        raise files[0].error(None, f"{problem} Give the header of one.")
    return _numbered(found, documents, corpus, ledger)


def _given(paths: Sequence[Path | str]) -> list[InputFile]:
    return [single_file(Path(path).expanduser()) for path in paths]


def _check_columns(files: list[InputFile], corpus: Corpus) -> None:
    """A mistyped --patient-column would count notes, where the user means patients."""
    chosen = {
        "--document-column": corpus.document_column,
        "--code-column": corpus.code_column,
        "--patient-column": corpus.patient_column,
    }
    layout = tables.layout_for(corpus)
    for option, name in chosen.items():
        if name and not any(
            f'"{name}"' in file.opening
            if medcat.matches(file)
            else fold(name) in layout.header(file).cells
            for file in files
        ):
            raise KgError(f"None of the files has the column {name!r}. Check {option}.")


def _mentions(file: InputFile, ledger: Ledger, corpus: Corpus, system: str | None) -> Mentions:
    if medcat.matches(file):
        return medcat.read(file, ledger, corpus, system)
    if not tables.layout_for(corpus).matches(file) and codiesp.matches(file, system, True):
        return codiesp.read(file, ledger, system)
    return tables.read(file, ledger, corpus, system)


def _numbered(
    found: pl.DataFrame, documents: pl.DataFrame, corpus: Corpus, ledger: Ledger
) -> Notes:
    """From here on, notes, patients and admissions are numbers."""
    by_patient = documents["patient"].count() > 0
    documents = documents.with_columns(
        patient=drawn_lots(documents["patient" if by_patient else "document"]),
        admission=drawn_lots(documents["admission"]),
    ).sort("patient", "time", "document")
    ids = found["concept"].unique().cast(pl.String).sort().rename("id")
    rows = positions(found["document"], documents["document"])
    texts = pl.DataFrame(schema={"id": pl.String, "name": pl.String, "uses": pl.Int64})
    if "name" in found.columns:
        texts = _texts(found.with_columns(patient=documents["patient"].gather(rows)))
    return Notes(
        corpus,
        membership(rows, positions(found["concept"], ids), (len(documents), len(ids))),
        documents.drop("document"),
        ids,
        texts,
        len(found),
        "patients" if by_patient else "notes",
        ledger.entries(),
    )


def _texts(found: pl.DataFrame) -> pl.DataFrame:
    uses = found.drop_nulls("name").group_by("name", id="concept").agg(pl.col("patient").n_unique())
    uses = uses.select(pl.col("id", "name").cast(pl.String), uses=pl.col("patient").cast(pl.Int64))
    snomed = pl.col("id").str.starts_with("SNOMED:")
    name = pl.when(snomed).then(without_semantic_tag(pl.col("name"))).otherwise("name")
    return uses.group_by("id", name=name).agg(pl.col("uses").sum())
