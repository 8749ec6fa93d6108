"""Encodes the same names with kg and with sentence-transformers, by turns.

kg's time includes writing its cache, and not exporting the encoder, which is done once.
"""

import random
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from graphs import ORDER, files
from scratch import print_table
from sentence_transformers import SentenceTransformer

from hcoe.common.arrays import Floats, unit_rows
from hcoe.encoders.aliases import ENCODER_ALIASES
from hcoe.encoders.cache import encode_cached
from hcoe.encoders.encoder import Encoder
from kg.readers.inputs import read_inputs
from kg.runs.encoders import encoder_for

NAMES, ROUNDS = 2000, 3
SOURCES = {"ICD-10-CM": ORDER, "HPO": "obo/hp.obo*"}
BATCHES = (32, 128)


def names_in(pattern: str) -> list[str]:
    sources = read_inputs(files(pattern)).sources
    every = {name for _, source in sources for name in source.statements.concepts["name"] if name}
    return random.Random(0).sample(sorted(every), min(NAMES, len(every)))


def with_kg(encoder: Encoder, names: list[str]) -> Floats:
    with tempfile.TemporaryDirectory() as cache:
        return encode_cached(encoder, names, Path(cache))


def main() -> None:
    model = ENCODER_ALIASES["minilm"]
    theirs = SentenceTransformer(model, device="cpu")
    ways = {size: partial(theirs.encode, batch_size=size) for size in BATCHES}
    ways |= {x: partial(with_kg, encoder_for(model, "mean", x)) for x in ("int8", "float32")}
    rows = []
    for title, pattern in SOURCES.items():
        names, seconds, vectors = names_in(pattern), {way: [] for way in ways}, {}
        for _ in range(ROUNDS):
            for way, encode in ways.items():
                start = time.perf_counter()
                vectors[way] = unit_rows(encode(names))
                seconds[way].append(time.perf_counter() - start)
        rates = {way: len(names) / statistics.median(times) for way, times in seconds.items()}
        peer = max(rates[size] for size in BATCHES)
        for precision in ("int8", "float32"):
            cosines, rate = np.vecdot(vectors[precision], vectors[BATCHES[0]]), rates[precision]
            agreement = f"{cosines.mean():.4f}", f"{cosines.min():.4f}"
            rows.append(
                (title, precision, round(rate), round(peer), f"{rate / peer:.1f}", *agreement)
            )
    speeds = "`kg`, names a second", "sentence-transformers", "Times as fast"
    print_table(("Names of", "Precision", *speeds, "Mean cosine", "Least"), rows)


if __name__ == "__main__":
    main()
