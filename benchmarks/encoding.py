"""Encodes the same names with kg and with sentence-transformers, and checks that they agree.

Usage: python benchmarks/encoding.py FILE...   (any files that `kg load` reads)
kg's time includes writing its cache. It exits with 1 if kg is the slower.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

from hcoe.encoder import Encoder
from hcoe.feature_cache import encode_cached
from hcoe.settings import ENCODER_ALIASES
from kg.readers.inputs import read_inputs

NAMES, ROUNDS = 4000, 3


def main(paths: list[str]) -> bool:
    readings = read_inputs(paths).readings
    every = {
        name for _, reading in readings for name in reading.statements.concepts["name"] if name
    }
    names = random.Random(0).sample(sorted(every), min(NAMES, len(every)))
    model = ENCODER_ALIASES["minilm"]
    ours, theirs = Encoder(model, "mean"), SentenceTransformer(model, device="cpu")

    def with_kg() -> torch.Tensor:
        with tempfile.TemporaryDirectory() as cache:
            return encode_cached(ours, names, Path(cache))

    ways = {"kg": with_kg} | {
        f"sentence-transformers, batches of {size}": lambda size=size: theirs.encode(
            names, batch_size=size, convert_to_tensor=True
        )
        for size in (32, 128)
    }
    seconds, vectors = {way: [] for way in ways}, {}
    for _ in range(ROUNDS):
        for way, encode in ways.items():
            start = time.perf_counter()
            vectors[way] = encode()
            seconds[way].append(time.perf_counter() - start)
    rates = {way: len(names) / statistics.median(times) for way, times in seconds.items()}
    cosines = {way: torch.cosine_similarity(vectors["kg"], vectors[way]).min() for way in ways}
    for way, rate in rates.items():
        print(f"{way}: {rate:.0f} names/s, least cosine to kg's {cosines[way]:.6f}")
    return rates["kg"] == max(rates.values()) and min(cosines.values()) > 0.9999


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
