"""A frozen language model that turns names into feature vectors."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer, BertConfig
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging as transformers_logging

from hcoe.common.settings import MAX_TOKENS, Pooling
from hcoe.encoders.files import own_pooling
from hcoe.encoders.pooling import MODES, OwnHead
from hcoe.errors import HcoeError

BATCH_SIZE = 128

_CASE_INFERRED = "case_inferred"
_CASED_SHARE = 0.01
"""A vocabulary is cased if more of its tokens than this have a capital."""


class Encoder:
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
        folder = Path(name).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else name
        self.pooling = pooling
        self.device = device
        self._tokenizer, self._model, missing = _load(self.name, infer_case)
        _check_weights(name, pooling, self._model, missing)
        self._model.eval().requires_grad_(False).to(device)
        self._own = own_pooling(self.name) if pooling == "own" else None
        if pooling == "own" and self._own is None:
            raise HcoeError(f"The encoder {name} states no pooling. Give another `pooling=`.")
        self._head = OwnHead(self.name, self._own).to(device) if self._own else None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of what decides the vectors, so that a changed checkpoint is never mistaken."""
        vocabulary = sorted(self._tokenizer.get_vocab().items())
        casing = self._tokenizer("Ménière's DISEASE, type 2")["input_ids"]
        digest = hashlib.sha256(json.dumps([self.pooling, vocabulary, casing]).encode())
        if self._tokenizer.init_kwargs.get(_CASE_INFERRED):
            digest.update(b"cased")
        weights = list(self._model.named_parameters())
        if self._head:
            digest.update(f"{self._own} {self._head}".encode())
            weights += self._head.named_parameters()
        for key, weight in weights:
            if self.pooling == "pooler" or not key.startswith("pooler."):
                digest.update(weight.detach().cpu().contiguous().numpy().data)
        return digest.hexdigest()

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[list[str], Tensor]]:
        """Encode `texts` in batches of similar length, which wastes the least on padding."""
        if not texts:
            return
        lengths = [len(ids) for ids in self._tokenize(texts)["input_ids"]]
        ordered = [text for _, text in sorted(zip(lengths, texts, strict=True))]
        for start in range(0, len(ordered), BATCH_SIZE):
            batch = ordered[start : start + BATCH_SIZE]
            yield batch, self.encode(batch)

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> Tensor:
        """Return a float32 row for each text, on the CPU."""
        options = {"padding": True, "return_tensors": "pt", "return_special_tokens_mask": True}
        tokens = self._tokenize(texts, **options).to(self.device)
        special = tokens.pop("special_tokens_mask").bool()
        output = self._model(**tokens)
        mask = tokens["attention_mask"].bool()
        if self._head:
            pooled = self._head(output.last_hidden_state, mask.unsqueeze(-1))
        elif self.pooling == "pooler":
            pooled = output.pooler_output
        elif self.pooling == "cls":
            pooled = output.last_hidden_state[:, 0]
        else:
            if self.pooling == "words":  # a text of which no token is left keeps the special ones
                mask &= ~special | special.all(1, keepdim=True)
            pooled = MODES["mean"](output.last_hidden_state, mask.unsqueeze(-1))
        if not pooled.isfinite().all():
            raise HcoeError(f"The encoder {self.name} gives non-finite vectors. Choose another.")
        rows: Tensor = pooled.cpu().contiguous()
        return rows

    def _tokenize(self, texts: Sequence[str], **options: Any) -> Any:
        limit = MAX_TOKENS
        if self._own:
            texts = [text.lower() for text in texts] if self._own.lower_case else texts
            limit = min(limit, self._own.max_tokens or self._tokenizer.model_max_length)
        return self._tokenizer(list(texts), truncation=True, max_length=limit, **options)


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
