"""Counts of concepts that share a note, and their normalised pointwise mutual information."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

Counts = NDArray[np.int64]


def npmi(together: Counts, first: Counts, second: Counts, documents: int) -> NDArray[np.float64]:
    """log(p(x,y) / (p(x) p(y))) / −log p(x,y), from counts of documents.

    A pair that is in every document makes that 0/0. It gets 1, as does any other pair whose
    concepts never occur apart.
    """
    pmi = np.log(together * float(documents) / (first * second))
    surprise = np.log(documents / together)
    ratio = np.divide(pmi, surprise, out=np.ones(len(together)), where=surprise > 0)
    return np.asarray(ratio.clip(-1, 1), dtype=np.float64)


def pair_statistics(mentions: pl.DataFrame) -> pl.DataFrame:
    """A row for each unordered pair of concepts that share a document, with `start` < `end`.

    `mentions` has the columns document, patient and concept. A document whose concept is null
    still counts as a document. `count` is the documents that hold both concepts, and `support`
    the patients who have such a document.
    """
    documents = mentions["document"].n_unique()
    present = mentions.select("document", "patient", "concept").drop_nulls("concept").unique()
    concepts = present["concept"].unique().sort()
    present = present.with_columns(
        row=pl.col("document").rank("dense").cast(pl.Int64) - 1,
        column=pl.col("concept").rank("dense").cast(pl.Int64) - 1,
    )
    incidence = sparse.csr_array(
        (
            np.ones(len(present), np.int64),
            (present["row"].to_numpy(), present["column"].to_numpy()),
        ),
        shape=(documents, len(concepts)),
    )
    together = sparse.triu(incidence.T @ incidence, k=1, format="coo")
    alone = np.asarray(incidence.sum(axis=0), dtype=np.int64)
    counts = together.data.astype(np.int64)
    pairs = pl.DataFrame(
        {
            "row": together.row.astype(np.int64),
            "column": together.col.astype(np.int64),
            "start": concepts.gather(together.row),
            "end": concepts.gather(together.col),
            "count": counts,
            "npmi": npmi(counts, alone[together.row], alone[together.col], documents),
        }
    )
    repeats = _repeats_within_patients(present)
    return (
        pairs.join(repeats, on=["row", "column"], how="left")
        .with_columns(support=pl.col("count") - pl.col("repeats").fill_null(0))
        .select("start", "end", "count", "support", "npmi")
        .sort("start", "end")
    )


def _repeats_within_patients(present: pl.DataFrame) -> pl.DataFrame:
    """For each pair, its documents beyond the first of each patient."""
    # Only a concept that a patient has in several documents can be in a repeated pair.
    recurring = present.filter(pl.len().over("patient", "column") > 1)
    return (
        recurring.join(recurring, on=["patient", "document"])
        .filter(pl.col("column") < pl.col("column_right"))
        .group_by("patient", first="column", second="column_right")
        .len()
        .group_by(row="first", column="second")
        .agg(repeats=(pl.col("len").cast(pl.Int64) - 1).sum())
    )
