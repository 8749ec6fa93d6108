"""Builds one row for each note, from the annotations and the tables of notes and stays."""

import hashlib

import polars as pl

from kg.cooccurrence.strata import placement
from kg.parsing.files import InputFile
from kg.parsing.rows import Rows, SkippedRows
from kg.parsing.times import with_seconds
from kg.readers.notes import stays
from kg.readers.notes.collector import CorpusCollector
from kg.readers.notes.mentions import Mentions

_TIMES = ("time", "admitted", "discharged")
_STAY = ("admitted", "admitted_is_date", "discharged", "discharged_is_date")
_MIMIC_NOTE = r"^(\d{8})-[A-Z]{2}-\d+$"
_ANOTHER = {
    "patient": "another patient",
    "admission": "another admission",
    "time": "another time",
    "admitted": "another time of admission",
    "discharged": "another time of discharge",
    "content": "another text",
}


def describe(
    mentions: list[Mentions],
    notes: list[InputFile],
    admissions: list[InputFile],
    collector: CorpusCollector,
) -> pl.DataFrame:
    """Give `document`, `patient`, `admission`, `time` and `placement`, null where unknown."""
    staged = bool(admissions) or any((item.notes["admitted"] != "").any() for item in mentions)
    said = [_own(item, staged) for item in mentions]
    wanted = pl.concat([rows["document"] for rows in said]).unique()
    if wanted.is_empty():
        raise said[0].file.error(None, "it has no annotation with a code. Check the code column.")
    said += [stays.read_notes(file, collector, wanted, staged) for file in notes]
    documents = _agreed(said, "document", "note")
    if tables := [stays.read_admissions(file, collector) for file in admissions]:
        documents = _with_stays(documents, said, tables)
    documents = _with_patients(documents, said, collector, joined=bool(notes or admissions))
    # A visit lasts the whole stay, so it is neither early nor late.
    timed, corpus = ~pl.col("visit") & staged, collector.corpus
    return documents.select(
        "document",
        "patient",
        "admission",
        time=pl.when("visit").then(pl.coalesce("admitted", "began")).otherwise("time"),
        placement=pl.when(timed).then(placement(corpus.early_fraction, corpus.literal_times)),
    )


def _own(mentions: Mentions, staged: bool) -> Rows:
    rows = with_seconds(mentions.notes, *_TIMES, needed=staged and not mentions.visits)
    # The rows of one visit have different times.
    began = pl.col("time").min().over("document")
    time = pl.lit(None, pl.Int64) if mentions.visits else pl.col("time")
    return rows.with_columns(visit=pl.lit(mentions.visits), began=began, time=time)


def _agreed(said: list[Rows], key: str, what: str) -> pl.DataFrame:
    """Merge rows by `key`, with the `file` and `line` of the first, and refuse disagreement."""
    frames = [rows.frame.with_columns(file=number) for number, rows in enumerate(said)]
    table = pl.concat(frames, how="diagonal").with_columns(pl.col(pl.String).replace("", None))
    facts = [column for column in _ANOTHER if column in table.columns and column != key]
    for column in facts:
        stated = table.drop_nulls(column)
        disputed = stated.filter(pl.col(column) != pl.col(column).first().over(key))
        for file, line in disputed.select("file", "line").head(1).iter_rows():
            problem = f"this {what} has {_ANOTHER[column]} on an earlier row or in another file."
            hint = ", or call the column visit_id if it has visits" * (column == "time")
            raise said[file].file.error(line, f"{problem} Make {what} ids unique{hint}.")
    flags = [
        pl.col(f"{column}_is_date").filter(pl.col(column).is_not_null()).first()
        for column in facts
        if column in _TIMES
    ]
    visits = [pl.col("visit").any(), pl.col("began").min()] if key == "document" else []
    known = pl.col(facts).drop_nulls().first()
    return table.group_by(key).agg(pl.col("file", "line").first(), known, *flags, *visits)


def _with_stays(documents: pl.DataFrame, said: list[Rows], tables: list[Rows]) -> pl.DataFrame:
    file = tables[0].file
    if not documents["admission"].count():
        raise file.error(
            None,
            "no note says which admission it is of. Give `notes=` a table with note_id, hadm_id "
            "and charttime, such as MIMIC-IV-Note's discharge.csv.gz.",
        )
    known = _agreed(tables, "admission", "admission").select("admission", "patient", *_STAY)
    if not documents["admission"].is_in(known["admission"].implode()).any():
        raise file.error(None, "it has none of the notes' admissions. Check that their ids agree.")
    joined = documents.join(known, on="admission", how="left")
    disputed = joined.filter(pl.col("patient") != pl.col("patient_right")).sort("file", "line")
    for number, line in disputed.select("file", "line").head(1).iter_rows():
        problem = f"{file.path.name} gives this note's admission to another patient. Correct one."
        raise said[number].file.error(line, problem)
    return joined.with_columns(
        pl.coalesce("patient", "patient_right"),
        *(pl.coalesce(f"{column}_right", column).alias(column) for column in _STAY),
    )


def _with_patients(
    documents: pl.DataFrame, said: list[Rows], skipped: SkippedRows, joined: bool
) -> pl.DataFrame:
    """Ensure that either every note has a patient, or none has."""
    # A MIMIC note's id starts with that of its patient.
    patient = pl.coalesce("patient", pl.col("document").str.extract(_MIMIC_NOTE))
    documents = documents.with_columns(patient).sort("file", "line", "document")
    unknown = documents.filter(pl.col("patient").is_null())
    if len(unknown) in (0, len(documents)):
        return documents
    if not joined:
        problem = "this note has no patient, and others of the corpus have. Give all of them one."
        raise said[unknown["file"][0]].file.error(unknown["line"][0], problem)
    # Such a note may be of a patient who is counted already, and so lift a pair over the limit.
    skipped.count("notes of no known patient", len(unknown), [])
    return documents.drop_nulls("patient")


def numbered_by_hash(keys: pl.Series) -> pl.Series:
    """Number the distinct keys from 0, in an order that depends on their hashes alone."""
    hashes = {key: hashlib.sha256(key.encode()).hexdigest() for key in keys.drop_nulls().unique()}
    drawn = keys.replace_strict(hashes, default=None, return_dtype=pl.String)
    return drawn.rank("dense").cast(pl.Int64) - 1
