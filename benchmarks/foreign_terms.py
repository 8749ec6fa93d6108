"""Search and placement for wording that a run has never seen: ICD-9-CM's.

A term is the name of an ICD-9 code that the GEM maps to one ICD-10 code, unless the run has that
very name.
"""

import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from graphs import files, real_graph
from scratch import print_table

from kg.readers.inputs import read_inputs
from kg.runs.place import place
from kg.runs.search import search, similarity
from kg.runs.space import Space

SEARCHES = 300
AT_ONCE = 500
BANDS = (0, 0.5, 0.7, 0.9, 1.01)


def terms(space: Space, paths: list[Path]) -> list[tuple[str, str]]:
    """Each with the id that it maps to, in a random order."""
    statements = [source.statements for _, source in read_inputs(paths).sources]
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
        "`kg search`": [[row["id"] for row in search(space, t, 10, "ICD10CM")] for t, _ in cases],
        "The frozen encoder": [
            ids.gather(names[row.topk(200).indices].numpy()).unique(maintain_order=True).to_list()
            for row in cosines
        ],
    }
    rows = []
    for way, found in rankings.items():
        pairs = list(zip(found, cases, strict=True))
        hits = (np.mean([code in ranked[:k] for ranked, (_, code) in pairs]) for k in (1, 10))
        rows.append((way, *(f"{share:.1%}" for share in hits)))
    print_table((f"The exact code, for {len(cases)} terms", "First", "Among ten"), rows)


def nearest_categories(space: Space, texts: list[str]) -> list[str]:
    """A rule that learns nothing: the category of the frozen encoder's nearest name or synonym."""
    ids = space.concepts["id"].gather(space.run.embeddings.names["row"])
    categories = ids.str.extract(r"^(ICD10CM:[A-Z]\w\w)(\.|$)")
    names = categories.is_not_null().arg_true().to_torch().long()
    parts = space.encode(texts).features.split(AT_ONCE)
    nearest = [names[similarity(space, part, names).argmax(dim=1)].numpy() for part in parts]
    return categories.gather(np.concatenate(nearest)).to_list()


def measure_placement(space: Space, cases: list[tuple[str, str]]) -> None:
    firsts = [parents[0] for parents in place(space, [text for text, _ in cases], 1, "ICD10CM")]
    right = np.array([c.startswith(p["id"]) for p, (_, c) in zip(firsts, cases, strict=True)])
    confidence = np.array([parent["confidence"] for parent in firsts])
    nearest = nearest_categories(space, [text for text, _ in cases])
    rule = np.array([c.startswith(n) for n, (_, c) in zip(nearest, cases, strict=True)])
    bands = {
        f"From {low:.0%}": (low <= confidence) & (confidence < high)
        for low, high in pairwise(BANDS)
    }
    rows = [
        (title, int(band.sum()), *(f"{of[band].mean():.1%}" for of in (confidence, right, rule)))
        for title, band in (bands | {"All": np.ones(len(cases), np.bool_)}).items()
    ]
    shares = "Mean confidence", "In the right category", "Rule: the nearest text's category"
    print_table(("Confidence of `kg place`", "Terms", *shares), rows)


if __name__ == "__main__":
    with real_graph("benchmark", "default"):
        opened = Space.open("default")
    drawn = terms(opened, files("icd/CMS32_DESC_LONG_DX*", "gems/*I9gem*"))
    measure_placement(opened, drawn)
    measure_search(opened, drawn[:SEARCHES])
