"""The tables that say whose a note is, when it was written, and when its stay began and ended."""

from dataclasses import replace

import polars as pl

from kg.parsing.files import InputFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows
from kg.parsing.times import with_seconds
from kg.readers.notes import columns
from kg.readers.notes.collector import CorpusCollector

_ADMISSIONS = Layout(
    required={
        "admission": columns.VISIT,
        "admitted": columns.ADMITTED,
        "discharged": columns.DISCHARGED,
    },
    optional={"patient": columns.PATIENT},
    private=True,
    home_made=True,
    selectable=False,
)
_SYNTHEA_ENCOUNTERS = Layout(
    required={
        "admission": ("Id",),
        "admitted": ("START",),
        "discharged": ("STOP",),
        "patient": ("PATIENT",),
        "kind": ("ENCOUNTERCLASS",),
    },
    private=True,
)


def _notes_layout(document: str | None = None, patient: str | None = None) -> Layout:
    return Layout(
        required={"document": columns.preferring(document, columns.NOTE)},
        optional={
            "patient": columns.preferring(patient, columns.PATIENT),
            "admission": columns.VISIT,
            "time": columns.TIME,
        },
        large=True,
        home_made=True,
        selectable=False,
        private=True,
    )


def is_notes(file: InputFile) -> bool:
    """Tell whether it has all the columns of MIMIC's. A table with fewer must be in `notes=`."""
    layout = _notes_layout()
    return layout.header(file).names.keys() == layout.columns.keys()


def is_admissions(file: InputFile) -> bool:
    return _ADMISSIONS.matches(file) or _SYNTHEA_ENCOUNTERS.matches(file)


def read_notes(
    file: InputFile, collector: CorpusCollector, wanted: pl.Series, with_stays: bool
) -> Rows:
    """Read `document`, `patient`, `admission` and `time` of the `wanted` notes, but no text."""
    layout = _notes_layout(collector.corpus.document_column, collector.corpus.patient_header)
    names = layout.header(file).names
    if list(names) == ["document"]:
        raise file.error(
            None,
            "it gives the notes no subject_id, hadm_id or charttime. Give `notes=` a table that "
            "does, such as MIMIC-IV-Note's discharge.csv.gz, or give `patient_column=`.",
        )
    frames = []
    for part in Rows.in_parts(file, layout, collector):
        if "patient" not in names:
            collector.suspects.see_others(part, "document")
        frames.append(part.frame.drop(part.others))
    rows = Rows(pl.concat(frames), file, collector, private=True)
    rows = columns.with_plain_ids(rows, "document", "patient", "admission")
    rows = with_seconds(rows, "time", needed=with_stays)
    document, known = pl.col("document"), wanted.implode()
    case = pl.when(document.is_in(known)).then(document).otherwise(document.str.strip_prefix("es-"))
    rows = rows.with_columns(document=case).where(document.is_in(known))
    if rows.frame.is_empty():
        raise file.error(None, "it has none of the annotated notes. Check that their ids agree.")
    return rows


def read_admissions(file: InputFile, collector: CorpusCollector) -> Rows:
    """Read `admission`, `patient`, `admitted` and `discharged`."""
    patient = columns.preferring(collector.corpus.patient_header, columns.PATIENT)
    layout = replace(_ADMISSIONS, optional={"patient": patient})
    layout = _SYNTHEA_ENCOUNTERS if _SYNTHEA_ENCOUNTERS.matches(file) else layout
    rows = columns.with_plain_ids(Rows.read(file, layout, collector), "admission", "patient")
    if "patient" not in layout.header(file).names:
        collector.suspects.see_others(rows, "admission")
    rows = replace(rows, frame=rows.frame.drop(rows.others).filter(pl.col("admission") != ""))
    return with_seconds(rows, "admitted", "discharged")
