"""Notes of the size and shape of MIMIC-IV's discharge summaries, drawn at random."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from large_release import concept_id

CONCEPTS_PER_NOTE = 160
NOTES_PER_PATIENT = 2.3
_DRAWS, _OWN_DRAWS, _PATIENTS_AT_ONCE = 480, 70, 4000
_TEXT = "A line of a note that stands for its text, of which a note has many.\n" * 150
_WORDS = (
    "acute chronic left right upper lower mild severe",
    "renal hepatic cardiac pulmonary gastric cerebral spinal dermal ocular vascular",
    "pain failure infection lesion swelling bleeding biopsy imaging repair measurement",
)


def draw(notes: int, vocabulary: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each note's patient and concepts, in parts. The share of the concept of rank r is as 1/r.

    A patient's notes also share some concepts of their own, as chronic conditions make them.
    """
    chance = np.random.default_rng(0)
    by_rank = chance.permutation(vocabulary)
    bounds = np.cumsum(1 / np.arange(1, vocabulary + 1))
    patients = np.sort(chance.integers(0, max(1, round(notes / NOTES_PER_PATIENT)), notes))

    def concepts(*shape: int) -> np.ndarray:
        return by_rank[np.searchsorted(bounds, chance.random(shape) * bounds[-1])]

    for start in range(0, patients[-1] + 1, _PATIENTS_AT_ONCE):
        patient = patients[(patients >= start) & (patients < start + _PATIENTS_AT_ONCE)]
        drawn = concepts(len(patient), _DRAWS)
        drawn[:, :_OWN_DRAWS] = concepts(_PATIENTS_AT_ONCE, _OWN_DRAWS)[patient - start]
        rows = [list(dict.fromkeys(row))[:CONCEPTS_PER_NOTE] for row in drawn.tolist()]
        yield patient, np.array(rows)


def write(folder: Path, notes: int, vocabulary: int) -> None:
    """The Entity Linking Challenge's annotations, MIMIC's notes and admissions, and a hierarchy."""
    ids, chance, first = pl.Series(map(concept_id, range(vocabulary))), np.random.default_rng(1), 0
    words = [chance.choice(group.split(), vocabulary) for group in _WORDS]
    names = [f"{' '.join(row)} {number}" for number, row in enumerate(zip(*words, strict=True))]
    parents = [None, *ids.gather(np.arange(vocabulary - 1) // 4)]
    pl.DataFrame({"code": ids, "name": names, "parent": parents}).write_csv(folder / "names.csv")
    for patient, concepts in draw(notes, vocabulary):
        number = np.arange(first, first + len(patient))
        stays = pl.DataFrame({"subject_id": 10_000_000 + patient, "hadm_id": 20_000_000 + number})
        admitted = pl.Series(
            [datetime(2150, 1, 1) + timedelta(minutes=17 * n) for n in number.tolist()]
        )
        discharged = admitted + pl.Series(chance.integers(6, 240, len(number))) * timedelta(hours=1)
        written = stays.with_columns(
            note_id=pl.format(
                "{}-DS-{}", "subject_id", pl.col("hadm_id").rank().over("subject_id").cast(int)
            ),
            charttime=discharged.dt.truncate("1d"),
            text=pl.lit(_TEXT),
        )
        mentions = {
            "note_id": written["note_id"].gather(np.repeat(number - first, CONCEPTS_PER_NOTE)),
            "start": 1000,
            "end": 1012,
            "concept_id": ids.gather(concepts.ravel()),
        }
        tables = {
            "annotations": pl.DataFrame(mentions),
            "discharge": written,
            "admissions": stays.with_columns(admittime=admitted, dischtime=discharged),
        }
        for name, table in tables.items():
            with (folder / f"{name}.csv").open("ab") as file:
                table.write_csv(file, include_header=not first, datetime_format="%F %T")
        first += len(patient)
