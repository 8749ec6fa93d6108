"""Encodes the same names with kg and with sentence-transformers, and checks that they agree.

kg's time includes writing its cache.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import torch
from graphs import ORDER, files
from scratch import print_table
from sentence_transformers import SentenceTransformer

from hcoe.encoders.aliases import ENCODER_ALIASES
from hcoe.encoders.cache import encode_cached
from hcoe.encoders.encoder import Encoder
from kg.readers.inputs import read_inputs

NAMES, ROUNDS = 4000, 3


def main() -> None:
    sources = read_inputs(files(ORDER, "atc/*.csv")).sources
    every = {name for _, source in sources for name in source.statements.concepts["name"] if name}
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
    if min(cosines.values()) < 0.9999:
        sys.exit("The vectors differ.")
    print_table(("Encoder", "Names a second"), ((way, round(rate)) for way, rate in rates.items()))


if __name__ == "__main__":
    main()
