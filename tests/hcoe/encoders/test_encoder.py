import shutil
import socket
import ssl
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from hcoe.encoders.aliases import ENCODER_ALIASES
from hcoe.encoders.cache import encode_cached
from hcoe.encoders.checkpoint import Checkpoint
from hcoe.encoders.encoder import BATCH_SIZE
from hcoe.errors import HcoeError

TEXTS = ["type 2 diabetes with nephropathy", "gout", "asthma", "gout"]


class Counting(Checkpoint):
    """Records what it encodes, and is interrupted after `limit` texts."""

    def __init__(self, *arguments, limit=10**9):
        super().__init__(*arguments)
        self.seen, self.limit = [], limit

    def _rows(self, texts):
        if len(self.seen) >= self.limit:
            raise KeyboardInterrupt
        self.seen += texts
        return super()._rows(texts)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ("mean", lambda output: output.last_hidden_state[0].mean(0)),
        ("words", lambda output: output.last_hidden_state[0, 1:-1].mean(0)),
        ("cls", lambda output: output.last_hidden_state[0, 0]),
        ("pooler", lambda output: output.pooler_output[0]),
    ],
)
def test_batched_vectors_are_those_of_each_text_alone(checkpoint, tmp_path, pooling, pool):
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    model = AutoModel.from_pretrained(checkpoint)
    expected = [pool(model(**tokenizer(text, return_tensors="pt"))) for text in TEXTS]
    found = encode_cached(Checkpoint(checkpoint, pooling), TEXTS, tmp_path)
    assert found == pytest.approx(torch.stack(expected).detach().numpy(), abs=1e-4)


def test_pooler_mode_needs_pooler_weights(make_checkpoint):
    folder = make_checkpoint(pooler=False)
    with pytest.raises(HcoeError, match="no pooler weights"):
        Checkpoint(folder, "pooler")
    assert Checkpoint(folder, "mean").fingerprint == Checkpoint(folder, "mean").fingerprint


@pytest.mark.parametrize("lost", ["*.safetensors", "tokenizer*", "*"])
def test_an_incomplete_checkpoint_is_refused_and_not_replaced(checkpoint, tmp_path, lost):
    shutil.copytree(checkpoint, tmp_path / "part", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(HcoeError, match="part"):
        Checkpoint(str(tmp_path / "part"), "mean")


def test_the_cache_is_by_model_pooling_and_text(make_checkpoint, tmp_path):
    folder = make_checkpoint()

    def encoded(pooling, texts):
        encoder = Counting(folder, pooling)
        encode_cached(encoder, texts, tmp_path)
        return sorted(encoder.seen)

    assert encoded("mean", TEXTS) == sorted(set(TEXTS))
    assert encoded("mean", [*TEXTS, "mumps"]) == ["mumps"]
    assert encoded("cls", ["gout"]) == ["gout"]
    make_checkpoint(seed=1, folder=Path(folder))
    assert encoded("mean", ["gout"]) == ["gout"]


def test_an_interruption_or_a_damaged_shard_loses_only_its_own_batch(checkpoint, tmp_path):
    texts = [f"code {number}" for number in range(3 * BATCH_SIZE)]
    first, second = Counting(checkpoint, "mean", limit=2 * BATCH_SIZE), Counting(checkpoint, "mean")
    with pytest.raises(KeyboardInterrupt):
        encode_cached(first, texts, tmp_path)
    vectors = encode_cached(second, texts, tmp_path)
    assert sorted(first.seen + second.seen) == sorted(texts)
    next(tmp_path.rglob("*.safetensors")).write_bytes(b"")
    torch.testing.assert_close(encode_cached(second, texts, tmp_path), vectors)
    assert len(second.seen) == 2 * BATCH_SIZE


def test_a_cached_model_needs_no_network(monkeypatch):
    name = ENCODER_ALIASES["minilm"]
    online, calls = Checkpoint(name, "mean").fingerprint, []

    def refuse(*arguments, **options):
        calls.append(arguments)
        raise RuntimeError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "send", refuse)
    monkeypatch.setattr(ssl.SSLSocket, "send", refuse)
    assert Checkpoint(name, "mean").fingerprint == online
    assert calls == []


def test_a_shard_with_a_changed_number_is_encoded_again(checkpoint, tmp_path):
    vectors = encode_cached(Checkpoint(checkpoint, "mean"), TEXTS, tmp_path)
    (shard,) = tmp_path.rglob("*.safetensors")
    content = bytearray(shard.read_bytes())
    content[len(content) // 2] ^= 1
    shard.write_bytes(content)
    again = Counting(checkpoint, "mean")
    assert (encode_cached(again, TEXTS, tmp_path) == vectors).all()
    assert len(again.seen) == 3
