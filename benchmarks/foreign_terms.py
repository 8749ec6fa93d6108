"""Search and placement for wording that a run has never seen: ICD-9-CM's.

Usage: python benchmarks/foreign_terms.py RUN ICD9_DESCRIPTIONS GEM_9_TO_10
The run must have ICD-10-CM and no ICD-9-CM. A term is the name of an ICD-9 code that the GEM maps
to one ICD-10 code, unless the run has that very name.
"""

import random
import sys
from itertools import pairwise

import numpy as np
import polars as pl

from kg.readers.inputs import read_inputs
from kg.runs.place import place
from kg.runs.search import search, similarity
from kg.runs.space import Space

SEARCHES = 300
BANDS = (0, 0.5, 0.7, 0.9, 1.01)


def terms(space: Space, paths: list[str]) -> list[tuple[str, str]]:
    """Each with the id that it maps to, in a random order."""
    statements = [reading.statements for _, reading in read_inputs(paths).readings]
    concepts = pl.concat([part.concepts for part in statements]).drop_nulls("name")
    names = dict(concepts.select("id", "name").iter_rows())
    maps = pl.concat([part.edges for part in statements]).filter(type="MAPS_TO")
    single = maps.filter(pl.col("start").is_unique()).select("start", "end").sort("start")
    known = set(space.run.embeddings.names["text"].str.to_lowercase())
    found = [
        (names[start], end)
        for start, end in single.iter_rows()
        if start in names and names[start].lower() not in known and end in space.index
    ]
    return random.Random(0).sample(found, len(found))


def measure_search(space: Space, cases: list[tuple[str, str]]) -> None:
    saved = space.run.embeddings
    ids = space.concepts["id"].gather(saved.names["row"])
    names = ids.str.starts_with("ICD10CM:").arg_true().to_torch().long()
    cosines = similarity(space, space.encode([text for text, _ in cases]).features, names)
    rankings = {
        "kg search": [[row["id"] for row in search(space, t, 10, "ICD10CM")] for t, _ in cases],
        "frozen encoder": [
            ids.gather(names[row.topk(200).indices].numpy()).unique(maintain_order=True).to_list()
            for row in cosines
        ],
    }
    for way, found in rankings.items():
        for k in (1, 10):
            hits = [code in ranked[:k] for ranked, (_, code) in zip(found, cases, strict=True)]
            print(f"{way}, {len(cases)} terms: Hits@{k} {np.mean(hits):.1%}")


def measure_placement(space: Space, cases: list[tuple[str, str]]) -> None:
    firsts = [parents[0] for parents in place(space, [text for text, _ in cases], 1, "ICD10CM")]
    right = np.array([c.startswith(p["id"]) for p, (_, c) in zip(firsts, cases, strict=True)])
    confidence = np.array([parent["confidence"] for parent in firsts])
    print(f"kg place, {len(cases):,} terms: {right.mean():.1%} in the right category")
    for low, high in pairwise(BANDS):
        band = (low <= confidence) & (confidence < high)
        said, was = confidence[band].mean(), right[band].mean()
        print(f"  from {low:.0%}: {band.sum():,} terms, confidence {said:.1%}, right {was:.1%}")


if __name__ == "__main__":
    opened = Space.open(sys.argv[1])
    if "ICD9CM" in opened.systems:
        sys.exit("The run has seen ICD-9-CM's names. Train one without them.")
    drawn = terms(opened, sys.argv[2:])
    measure_search(opened, drawn[:SEARCHES])
    measure_placement(opened, drawn)
