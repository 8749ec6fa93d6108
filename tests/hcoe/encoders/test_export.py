"""Encoders that were exported to ONNX, against their checkpoints."""

import os
import random
import subprocess
import sys

import numpy as np
import onnx
import pytest

from hcoe.common.arrays import unit_rows
from hcoe.encoders import export, loading
from hcoe.encoders.aliases import ENCODER_ALIASES
from hcoe.encoders.cache import encode_cached
from hcoe.encoders.checkpoint import Checkpoint
from hcoe.encoders.loading import exported, load_encoder, quickest
from hcoe.encoders.runtime import ExportedEncoder
from kg.common.run_record import exports_cache

WORDS = ("acute", "kidney", "heart failure", "of", "left", "femur fracture,", "type 2", "Ménière")


def texts(count):
    draw = random.Random(0)
    return [" ".join(draw.choices(WORDS, k=draw.randint(1, 12))) for _ in range(count)]


@pytest.fixture(scope="module")
def minilm():
    checkpoint = Checkpoint(ENCODER_ALIASES["minilm"], "mean")
    return checkpoint, quickest(checkpoint, "int8", exports_cache())


@pytest.mark.parametrize("pooling", ["mean", "words", "cls", "pooler"])
def test_float32_gives_the_checkpoints_vectors(checkpoint, tmp_path, pooling):
    original, some = Checkpoint(checkpoint, pooling), [*texts(20), "", "gout " * 200]
    encoder = quickest(original, "float32", tmp_path)
    assert (type(encoder), encoder.pooling) == (ExportedEncoder, pooling)
    assert encoder.encode(some) == pytest.approx(original.encode(some), abs=1e-4)


def test_int8_is_near_the_checkpoint_and_the_same_in_any_batch(minilm):
    (checkpoint, encoder), some = minilm, texts(150)
    together = encoder.encode(some)
    assert encoder.precision == "int8"
    assert np.vecdot(unit_rows(together), unit_rows(checkpoint.encode(some))).mean() > 0.995
    assert np.array_equal(together, [encoder.encode([text])[0] for text in some])


def test_no_pair_of_products_overflows_16_bits(minilm):
    (path,) = exports_cache().glob(f"{minilm[0].fingerprint[:32]}-int8-*")
    arrays = map(onnx.numpy_helper.to_array, onnx.load(path).graph.initializer)
    matrices = [array.astype(int) for array in arrays if array.dtype == np.int8]
    assert len(matrices) == 6 * 6
    assert max(np.abs(m[0::2] + m[1::2]).max() for m in matrices) * 255 < 2**15


def test_each_precision_has_its_own_cache_of_names(minilm, tmp_path):
    exact, quick = (encode_cached(encoder, ["gout"], tmp_path) for encoder in minilm)
    assert not np.array_equal(exact, quick)
    assert np.array_equal(encode_cached(minilm[1], ["gout"], tmp_path), quick)


def test_an_export_that_strays_gives_way_to_the_next_best(checkpoint, tmp_path, monkeypatch):
    original = Checkpoint(checkpoint, "mean")
    monkeypatch.setitem(export._TOLERANCE, "int8", 1e-9)
    encoder = quickest(original, "int8", tmp_path / "a")
    assert (type(encoder), encoder.precision) == (ExportedEncoder, "float32")
    monkeypatch.setattr(original.network, "forward", lambda *_, **__: 1 / 0)
    assert quickest(original, "int8", tmp_path / "b") is original
    assert not (tmp_path / "b").exists()
    monkeypatch.setattr(loading, "_HAS_RUNTIME", False)
    assert quickest(original, "float32", tmp_path / "a") is original


def test_a_damaged_export_is_made_again(checkpoint, tmp_path):
    original = Checkpoint(checkpoint, "mean")
    wanted = quickest(original, "float32", tmp_path).encode(["gout"])
    (path,) = tmp_path.iterdir()
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    assert exported(checkpoint, original.fingerprint, "float32", tmp_path) is None
    quickest(original, "float32", tmp_path)
    again = exported(checkpoint, original.fingerprint, "float32", tmp_path)
    assert np.array_equal(again.encode(["gout"]), wanted)


def test_a_checkpoint_is_loaded_again_only_if_its_files_change(
    make_checkpoint, tmp_path, monkeypatch
):
    folder, loads = make_checkpoint(), []
    monkeypatch.setattr(loading, "quickest", lambda *x: loads.append(1) or quickest(*x))

    def fingerprint(pooling="mean"):
        return load_encoder(folder, pooling, "float32", tmp_path).fingerprint

    first = fingerprint()
    assert (fingerprint(), len(loads)) == (first, 1)
    assert fingerprint("cls") != first
    make_checkpoint(seed=1, folder=folder)
    assert fingerprint() == Checkpoint(folder, "mean").fingerprint != first


def test_the_runtime_keeps_no_telemetry(minilm, tmp_path):
    """With it, ONNX Runtime 1.29 and later leave a device id and a queue of events in the home."""
    (path,) = exports_cache().glob(f"{minilm[0].fingerprint[:32]}-int8-*")
    program = f"""
from hcoe.encoders.runtime import ExportedEncoder
print(ExportedEncoder({str(path)!r}, "", "", "int8").encode(["gout"]).size)
"""
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"384\n"
    assert list(tmp_path.iterdir()) == []
