"""Gives the quickest encoder for a checkpoint, and keeps its exports on disk."""

import hashlib
import json
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from hcoe.common.atomic import atomic
from hcoe.common.damage import checksum, file_checksum
from hcoe.common.settings import Pooling, Precision
from hcoe.encoders.encoder import Encoder
from hcoe.encoders.files import file_states, full_name

if TYPE_CHECKING:
    from hcoe.encoders.checkpoint import Checkpoint

_HAS_RUNTIME = find_spec("onnxruntime") is not None
"""It has no build for some systems."""


def load_encoder(name: str, pooling: Pooling, precision: Precision, exports: Path) -> Encoder:
    """Return the `quickest` encoder on the CPU, for a checkpoint's hub name or folder.

    While its files stay as they are, a note in `exports` names its export, and torch is not needed.
    """
    key = json.dumps([states := file_states(name), pooling, precision])
    note = exports / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
    with suppress(OSError, ValueError, TypeError):
        if found := exported(full_name(name), exports=exports, **json.loads(note.read_bytes())):
            return found
    from hcoe.encoders.checkpoint import Checkpoint

    encoder = quickest(Checkpoint(name, pooling), precision, exports)
    if states and states == file_states(name):
        fields = {"fingerprint": encoder.fingerprint, "precision": encoder.precision}
        with suppress(OSError), atomic(note) as partial:
            partial.write_text(json.dumps(fields), encoding="ascii")
    return encoder


def quickest(checkpoint: "Checkpoint", precision: Precision, exports: Path) -> Encoder:
    """Return the checkpoint's export, which is made once and kept in the folder `exports`.

    It is in float32 if int8 would change the vectors too much. On a GPU, or if there can be no
    export, this returns the checkpoint itself, which computes in float32.
    """
    if checkpoint.device.type != "cpu" or not _HAS_RUNTIME:
        return checkpoint
    from hcoe.encoders.export import export
    from hcoe.encoders.runtime import ExportedEncoder

    name, fingerprint = checkpoint.name, checkpoint.fingerprint
    choices: list[Precision] = [precision, "float32"]
    for choice in dict.fromkeys(choices):
        if found := exported(name, fingerprint, choice, exports):
            return found
        if content := export(checkpoint, choice):
            path = exports / f"{_stem(fingerprint, choice)}-{checksum([content])}.onnx"
            with suppress(OSError), atomic(path) as partial:  # a read-only cache only costs time
                partial.write_bytes(content)
            return ExportedEncoder(content, name, fingerprint, choice)
    return checkpoint


def exported(name: str, fingerprint: str, precision: Precision, exports: Path) -> Encoder | None:
    """Open a sound export with this fingerprint, if there is one. This needs no torch."""
    for path in exports.glob(f"{_stem(fingerprint, precision)}-*.onnx") if _HAS_RUNTIME else ():
        if path.stem.endswith(file_checksum(path)):
            from hcoe.encoders.runtime import ExportedEncoder

            return ExportedEncoder(path, name, fingerprint, precision)
    return None


def _stem(fingerprint: str, precision: Precision) -> str:
    return f"{fingerprint[:32]}-{precision}"
