"""Search and placement for wording that a run has never seen: ICD-9-CM's.

A term is the name of an ICD-9 code that the GEM maps to one ICD-10 code, unless the run has that
very name. The frozen encoder, which is the baseline, runs in float32.
"""

import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from graphs import files, real_graph
from scratch import print_table
from torch.nn.functional import normalize

from kg.readers.inputs import read_inputs
from kg.runs.encoders import encoder_for
from kg.runs.from_graph import encode_names
from kg.runs.place import place
from kg.runs.space import Space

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


def nearest_ids(space: Space, texts: list[str]) -> list[list[str]]:
    """For each text, the ICD-10-CM codes of the frozen encoder's nearest names and synonyms."""
    settings, names = space.run.record.settings, space.run.embeddings.names
    names = names.with_columns(id=space.concepts["id"].gather(names["row"]))
    names = names.filter(pl.col("id").str.contains(r"^ICD10CM:[A-Z]\w\w(\.|$)"))
    encoder = encoder_for(settings.encoder, settings.pooling, "float32")
    known = normalize(encode_names(encoder, names["text"].to_list()))
    parts = normalize(encode_names(encoder, texts)).split(AT_ONCE)
    nearest = (row for part in parts for row in (part @ known.T).topk(200).indices.numpy())
    return [names["id"].gather(row).unique(maintain_order=True).to_list() for row in nearest]


def measure_search(space: Space, cases: list[tuple[str, str]], nearest: list[list[str]]) -> None:
    table = space.search([text for text, _ in cases], 10, "ICD10CM")
    ours = table.group_by("term", maintain_order=True).agg("id")["id"].to_list()
    rankings = {"`kg search`": ours, "The frozen encoder": nearest}
    rows = []
    for way, found in rankings.items():
        pairs = list(zip(found, cases, strict=True))
        hits = (np.mean([code in ranked[:k] for ranked, (_, code) in pairs]) for k in (1, 10))
        rows.append((way, *(f"{share:.1%}" for share in hits)))
    print_table((f"The exact code, for {len(cases):,} terms", "First", "Among ten"), rows)


def measure_placement(space: Space, cases: list[tuple[str, str]], nearest: list[list[str]]) -> None:
    firsts = [parents[0] for parents in place(space, [text for text, _ in cases], 1, "ICD10CM")]
    right = np.array([c.startswith(p["id"]) for p, (_, c) in zip(firsts, cases, strict=True)])
    confidence = np.array([parent["confidence"] for parent in firsts])
    category = len("ICD10CM:A00")
    rule = np.array(
        [c.startswith(n[0][:category]) for n, (_, c) in zip(nearest, cases, strict=True)]
    )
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
    frozen = nearest_ids(opened, [text for text, _ in drawn])
    measure_placement(opened, drawn, frozen)
    measure_search(opened, drawn, frozen)
