"""From a text's token vectors to one vector, as sentence-transformers does it."""

from collections.abc import Callable

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from hcoe.encoders.files import OwnPooling, checkpoint_file, read_json
from hcoe.errors import HcoeError


def _weighted_mean(tokens: Tensor, weights: Tensor) -> Tensor:
    return (tokens * weights).sum(1) / weights.sum(1)


def _token(tokens: Tensor, position: Tensor) -> Tensor:
    return tokens.take_along_dim(position.unsqueeze(1), dim=1)[:, 0]


MODES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda tokens, mask: _token(tokens, mask.int().argmax(1)),
    "max": lambda tokens, mask: tokens.masked_fill(~mask, -torch.inf).amax(1),
    "mean": _weighted_mean,
    "mean_sqrt_len_tokens": lambda tokens, mask: (tokens * mask).sum(1) / mask.sum(1).sqrt(),
    "weightedmean": lambda tokens, mask: _weighted_mean(tokens, mask.cumsum(1) * mask),
    "lasttoken": lambda tokens, mask: _token(tokens, mask.cumsum(1).argmax(1)),
}
"""Each takes texts × tokens × features, and a texts × tokens × 1 mask that hides the padding."""


class _UnitLength(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors)


class OwnHead(nn.Module):
    """A checkpoint's own pooling, with the layers that follow it."""

    def __init__(self, name: str, own: OwnPooling) -> None:
        super().__init__()
        if unknown := [mode for mode in own.modes if mode not in MODES]:
            raise _unsupported(name, f"the mode {unknown[0]!r}")
        self.modes = own.modes
        self.layers = nn.Sequential(*(_layer(name, *layer) for layer in own.layers))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        joined = torch.cat([MODES[mode](tokens, mask) for mode in self.modes], dim=1)
        pooled: Tensor = self.layers(joined)
        return pooled


def _layer(name: str, kind: str, folder: str) -> nn.Module:
    if kind == "Normalize":
        return _UnitLength()
    config = read_json(name, f"{folder}/config.json") if kind == "Dense" else None
    if config is None or config.get("use_residual"):
        raise _unsupported(name, f"a {kind} module")
    function = config.get("activation_function", "Tanh").rpartition(".")[2]
    if function not in ("Identity", *nn.modules.activation.__all__):
        raise _unsupported(name, f"the activation {function}")
    if path := checkpoint_file(name, f"{folder}/model.safetensors"):
        weights = load_file(path)
    elif path := checkpoint_file(name, f"{folder}/pytorch_model.bin"):
        weights = torch.load(path, map_location="cpu", weights_only=True)
    else:
        raise HcoeError(f"The encoder {name} lacks the weights in {folder}. Give a complete one.")
    linear = nn.Linear(config["in_features"], config["out_features"], config.get("bias", True))
    linear.load_state_dict({key.removeprefix("linear."): value for key, value in weights.items()})
    return nn.Sequential(linear, getattr(nn, function)())


def _unsupported(name: str, what: str) -> HcoeError:
    return HcoeError(
        f"The encoder {name} pools with {what}, which kg cannot follow. "
        'Give `pooling="mean"` or `pooling="cls"`, or another encoder.'
    )
