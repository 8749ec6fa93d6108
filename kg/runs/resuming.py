"""Lets an interrupted `kg train` go on: from its last epoch, or from its saved run."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch

import hcoe
from hcoe.common.checkpoint import Checkpoints
from hcoe.common.settings import Settings
from hcoe.data.graph import ConceptGraph
from kg.common.home import exclusive
from kg.common.run_record import runs_folder, training_folder

UNPUBLISHED = "unpublished"
"""A file in the folder of a run that has never been served. It holds the run's `fingerprint`."""


def fingerprint(data: ConceptGraph, settings: Settings, *others: object) -> str:
    """A hash of all that decides the vectors, the training code among it."""
    digest = hashlib.sha256(json.dumps([asdict(settings), torch.__version__, *others]).encode())
    for store in data.plain().stores:
        for key, value in sorted(store.items()):
            digest.update(key.encode())
            is_tensor = isinstance(value, torch.Tensor)
            digest.update(value.numpy().tobytes() if is_tensor else json.dumps(value).encode())
    for source in sorted(Path(hcoe.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:32]


@contextmanager
def checkpoints_of(inputs: str) -> Iterator[Checkpoints]:
    """Those of the training with this fingerprint. They stay only if it does not finish."""
    folder = training_folder() / inputs
    with exclusive(folder.with_suffix(".lock"), "training the same run"):
        yield Checkpoints(folder)
        shutil.rmtree(folder, ignore_errors=True)


def unpublished_runs() -> dict[str, str]:
    """The fingerprint of each, by its name."""
    markers = sorted(runs_folder().glob(f"[!.]*/{UNPUBLISHED}"))
    return {marker.parent.name: marker.read_text("ascii", "replace") for marker in markers}
