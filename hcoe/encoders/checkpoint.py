"""A transformers checkpoint as an encoder, run by torch."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, BertConfig
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging as transformers_logging

from hcoe.common.arrays import Floats
from hcoe.common.settings import MAX_TOKENS, Pooling
from hcoe.encoders.encoder import Encoder, equal_lengths
from hcoe.encoders.files import OwnPooling, full_name, own_pooling
from hcoe.encoders.pooling import MODES, OwnHead, weighted_mean
from hcoe.errors import HcoeError

_TOKENS_AT_ONCE = 4096
_CASE_INFERRED = "case_inferred"
_CASED_SHARE = 0.01
"""A vocabulary is cased if more of its tokens than this have a capital."""


class Checkpoint(Encoder):
    """A transformers checkpoint, by hub name or folder, with one way of pooling its tokens.

    Where a checkpoint does not say whether to lower the case, its vocabulary decides. Without
    `infer_case` transformers does, which lowers it for every BERT.
    """

    def __init__(
        self,
        name: str,
        pooling: Pooling,
        device: torch.device | str = "cpu",
        *,
        infer_case: bool = True,
    ) -> None:
        self.name = full_name(name)
        self.pooling, self.precision, self.device = pooling, "float32", torch.device(device)
        self._tokenizer, model, missing = _load(self.name, infer_case)
        _check_weights(name, pooling, model, missing)
        own = own_pooling(self.name) if pooling == "own" else None
        if pooling == "own" and own is None:
            raise HcoeError(f"The encoder {name} states no pooling. Give another `pooling=`.")
        self.lower_case, self._limit = bool(own and own.lower_case), MAX_TOKENS
        if own:
            self._limit = min(MAX_TOKENS, own.max_tokens or self._tokenizer.model_max_length)
        self.network = _Network(model, pooling, OwnHead(self.name, own) if own else None)
        self.fingerprint = _fingerprint(self._tokenizer, self.network, own)
        self.network.eval().requires_grad_(False).to(device)

    def tokenizer(self) -> Tokenizer:
        """Return a copy of the tokenizer that cuts texts alike, and needs no transformers."""
        tokenizer = Tokenizer.from_str(self._tokenizer.backend_tokenizer.to_str())
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._limit, direction=self._tokenizer.truncation_side)
        return tokenizer

    def _rows(self, texts: list[str]) -> Floats:
        texts = [text.lower() for text in texts] if self.lower_case else texts
        options = {"truncation": True, "return_special_tokens_mask": True}
        tokens = self._tokenizer(texts, max_length=self._limit, **options)
        tokens.pop("attention_mask", None)
        groups = list(equal_lengths(tokens["input_ids"], _TOKENS_AT_ONCE))

        def run(group: Sequence[int]) -> Tensor:
            inputs = {key: [values[n] for n in group] for key, values in tokens.items()}
            tensors = {key: torch.tensor(x, device=self.device) for key, x in inputs.items()}
            rows: Tensor = self.network(**tensors)
            return rows

        return torch.cat(list(map(run, groups))).cpu().numpy()[np.concatenate(groups).argsort()]


class _Network(nn.Module):
    """The model and its pooling, for texts of equal length."""

    def __init__(self, model: Any, pooling: Pooling, head: OwnHead | None) -> None:
        super().__init__()
        self.model, self.pooling, self.head = model, pooling, head

    def forward(self, input_ids: Tensor, special_tokens_mask: Tensor, **others: Tensor) -> Any:
        output = self.model(input_ids=input_ids, **others)
        tokens = output.last_hidden_state
        if self.head:
            return self.head(tokens)
        if self.pooling == "pooler":
            return output.pooler_output
        if self.pooling != "words":
            return MODES[self.pooling](tokens)
        words = 1 - special_tokens_mask.float()
        # A text of which no token is left keeps the special ones.
        return weighted_mean(tokens, words + 1 - words.amax(1, keepdim=True))


def _fingerprint(tokenizer: Any, network: _Network, own: OwnPooling | None) -> str:
    vocabulary = sorted(tokenizer.get_vocab().items())
    casing = tokenizer("Ménière's DISEASE, type 2")["input_ids"]
    digest = hashlib.sha256(json.dumps([network.pooling, vocabulary, casing]).encode())
    if tokenizer.init_kwargs.get(_CASE_INFERRED):
        digest.update(b"cased")
    weights = list(network.model.named_parameters())
    if network.head:
        digest.update(f"{own} {network.head}".encode())
        weights += network.head.named_parameters()
    for key, weight in weights:
        if network.pooling == "pooler" or not key.startswith("pooler."):
            digest.update(weight.detach().contiguous().numpy().data)
    return digest.hexdigest()


def _load(name: str, infer_case: bool) -> tuple[Any, Any, set[str]]:
    # The library's own loading report is replaced by _check_weights.
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    # Else loading a .bin checkpoint asks a service on the hub to convert it.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    # Offline, the hub's client would retry for minutes before it turned to its cache.
    with suppress(HcoeError):
        return _from_pretrained(name, infer_case, local_files_only=True)
    return _from_pretrained(name, infer_case, local_files_only=False)


def _from_pretrained(
    name: str, infer_case: bool, local_files_only: bool
) -> tuple[Any, Any, set[str]]:
    options: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    try:
        stated, _ = BertConfig.get_config_dict(name, local_files_only=local_files_only)
        if stated and "model_type" not in stated:  # as in those converted from the first BERT's
            options["config"] = BertConfig.from_dict(stated)
        model, report = AutoModel.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **options
        )
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        if infer_case and _lowers_cased_vocabulary(tokenizer):
            settings = get_tokenizer_config(name, local_files_only=local_files_only)
            if "do_lower_case" not in settings:
                options |= {"do_lower_case": False, _CASE_INFERRED: True}
                tokenizer = AutoTokenizer.from_pretrained(name, **options)
    except Exception as error:  # the hub client, safetensors and torch share no base class
        cause = str(error).strip().partition("\n")[0]
        raise HcoeError(
            f"Cannot load the encoder {name}: {cause} Give `encoder=` a folder that holds "
            "the checkpoint, or the name of another model."
        ) from error
    if tokenizer.pad_token is None or len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise HcoeError(
            f"The encoder {name} has no tokenizer with a vocabulary and a padding token. "
            "Give `encoder=` a complete BERT-style checkpoint."
        )
    return tokenizer, model, set(report["missing_keys"])


def _lowers_cased_vocabulary(tokenizer: Any) -> bool:
    if not getattr(tokenizer, "do_lower_case", False):
        return False
    tokens = [token for token in tokenizer.get_vocab() if not token.startswith(("[", "<"))]
    return sum(token != token.lower() for token in tokens) > _CASED_SHARE * len(tokens)


def _check_weights(name: str, pooling: Pooling, model: Any, missing: set[str]) -> None:
    """Refuse weights that the checkpoint lacks, since transformers fills them at random."""
    pooler = {key for key in missing if key.startswith("pooler.")}
    if missing - pooler:
        raise HcoeError(
            f"The encoder {name} lacks weights such as {min(missing - pooler)}. "
            "Give `encoder=` a complete checkpoint."
        )
    if pooling == "pooler" and (pooler or getattr(model, "pooler", None) is None):
        raise HcoeError(
            f"The encoder {name} has no pooler weights, so its pooler output would be random. "
            'Use `pooling="mean"` or `pooling="cls"`, or another encoder.'
        )
