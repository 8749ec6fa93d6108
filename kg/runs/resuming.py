"""Lets an interrupted `kg train` go on: from its last epoch, or from its saved run."""

import hashlib
import json
import shutil
import uuid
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
from kg.runs.folder import UNPUBLISHED


def fingerprint(data: ConceptGraph, settings: Settings, *others: object) -> str:
    """Hash all that decides the vectors, the training code among it.

    A user's function may depend on anything in their program, so no two trainings with one match.
    """
    if settings.is_custom:
        return uuid.uuid4().hex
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
def checkpoints_of(inputs: str, resumable: bool) -> Iterator[Checkpoints]:
    """Lock the training with this fingerprint. Its checkpoints stay only if it does not finish."""
    folder = training_folder() / inputs
    with exclusive(folder.with_suffix(".lock"), "training the same run"):
        yield Checkpoints(folder if resumable else None)
        shutil.rmtree(folder, ignore_errors=True)


def unpublished_runs() -> dict[str, str]:
    """Return the fingerprint of each run that has never been served, by its name."""
    markers = sorted(runs_folder().glob(f"[!.]*/{UNPUBLISHED}"))
    return {marker.parent.name: marker.read_text("ascii", "replace") for marker in markers}
