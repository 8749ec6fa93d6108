"""Checkpoints as their publishers lay them out, against sentence-transformers."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertModel

from hcoe.encoders.checkpoint import Checkpoint
from hcoe.encoders.loading import quickest
from hcoe.encoders.runtime import ExportedEncoder
from hcoe.errors import HcoeError
from hcoe.settings import recipe_settings
from kg.runs.encoders import encoder_of

TEXTS = ["ALL", "all", "gout all Gout gout all", "gout ALL"]


def bare(folder, words="ALL all Gout gout"):
    """A configuration, weights and vocab.txt, with nothing about the tokenizer."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words.split()]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=1, initializer_range=1.0, **sizes)
    BertModel(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(tokens))
    return str(folder)


def write(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))


def with_modules(folder, pooling, *layers):
    kinds = ["Transformer", "Pooling", *layers]
    modules = [
        {"idx": n, "name": str(n), "path": f"{n}_{kind}" if n else ""}
        | {"type": f"sentence_transformers.models.{kind}"}
        for n, kind in enumerate(kinds)
    ]
    name = bare(folder)
    write(folder / "tokenizer_config.json", {"do_lower_case": False})
    write(folder / "modules.json", modules)
    write(folder / "1_Pooling" / "config.json", {"word_embedding_dimension": 8} | pooling)
    if "Dense" in layers:
        function = "torch.nn.modules.activation.Tanh"
        config = {"in_features": 8, "out_features": 4, "activation_function": function}
        write(folder / "2_Dense" / "config.json", config)
        weights = {"linear.weight": torch.randn(4, 8) / 4, "linear.bias": torch.randn(4)}
        save_file(weights, folder / "2_Dense" / "model.safetensors")
    return name


def check_against_sentence_transformers(name, pooling):
    assert recipe_settings(encoder=name).pooling == pooling
    wanted = SentenceTransformer(name, device="cpu").encode(TEXTS)
    checkpoint = Checkpoint(name, pooling)
    exported = quickest(checkpoint, "float32", Path(name) / "exports")
    assert isinstance(exported, ExportedEncoder)
    for encoder in (checkpoint, exported):
        assert encoder.encode(TEXTS) == pytest.approx(wanted, abs=1e-4)


def test_a_configuration_without_a_model_type_is_berts(tmp_path):
    wanted = Checkpoint(bare(tmp_path), "pooler").encode(TEXTS)
    config = json.loads((tmp_path / "config.json").read_text())
    del config["model_type"], config["architectures"]
    write(tmp_path / "config.json", config)
    assert np.array_equal(Checkpoint(str(tmp_path), "pooler").encode(TEXTS), wanted)


@pytest.mark.parametrize(
    ("words", "stated", "alike"),
    [("ALL all", None, False), ("all gout", None, True), ("ALL all", True, True)],
)
def test_the_vocabulary_decides_the_case_unless_it_is_stated(tmp_path, words, stated, alike):
    name = bare(tmp_path, words)
    if stated:
        write(tmp_path / "tokenizer_config.json", {"do_lower_case": stated})
    assert np.array_equal(*Checkpoint(name, "mean").encode(["ALL", "all"])) == alike


def test_a_run_that_was_trained_in_lower_case_keeps_its_encoder(tmp_path):
    name = bare(tmp_path)
    lowered = Checkpoint(name, "mean", infer_case=False).fingerprint
    assert lowered != Checkpoint(name, "mean").fingerprint
    record = SimpleNamespace(settings=recipe_settings(encoder=name), encoder_fingerprint=lowered)
    assert np.array_equal(*encoder_of(record).encode(["ALL", "all"]))


@pytest.mark.parametrize(
    ("config", "layers", "pooling"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, (), "cls"),
        ({"pooling_mode": "mean"}, (), "mean"),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, (), "own"),
        ({"pooling_mode": ["lasttoken", "weightedmean", "mean_sqrt_len_tokens"]}, (), "own"),
        ({"pooling_mode": "cls"}, ("Dense", "Normalize"), "own"),
    ],
)
def test_a_checkpoints_own_pooling_is_followed(tmp_path, config, layers, pooling):
    name = with_modules(tmp_path, config, *layers)
    check_against_sentence_transformers(name, pooling)
    assert recipe_settings(encoder=name, pooling="words").pooling == "words"


def test_so_are_its_case_and_length_and_they_are_part_of_its_fingerprint(tmp_path):
    name = with_modules(tmp_path, {"pooling_mode": "mean"})
    before = Checkpoint(name, "own").fingerprint
    write(tmp_path / "sentence_bert_config.json", {"max_seq_length": 5, "do_lower_case": True})
    check_against_sentence_transformers(name, "own")
    assert Checkpoint(name, "own").fingerprint != before


def test_a_module_that_cannot_be_followed_is_refused(tmp_path):
    name = with_modules(tmp_path, {"pooling_mode": "mean"}, "LSTM")
    with pytest.raises(HcoeError, match=r'LSTM module.*pooling="mean"'):
        Checkpoint(name, recipe_settings(encoder=name).pooling)


def test_without_one_the_name_or_else_the_recipe_decides(tmp_path):
    sapbert = bare(tmp_path / "SapBERT-from-PubMedBERT-fulltext")
    assert recipe_settings(encoder=sapbert).pooling == "cls"
    assert recipe_settings("paper", encoder=bare(tmp_path / "other")).pooling == "pooler"
    assert recipe_settings().pooling == "mean"
