"""From a text's token vectors to one vector, as sentence-transformers does it."""

from collections.abc import Callable

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from hcoe.encoders.files import OwnPooling, checkpoint_file, read_json
from hcoe.errors import HcoeError


def weighted_mean(tokens: Tensor, weights: Tensor) -> Tensor:
    """Average by a product, since ONNX Runtime would round a sum by the size of its batch."""
    return (weights.unsqueeze(1) @ tokens)[:, 0] / weights.sum(1, keepdim=True)


def _ones(tokens: Tensor) -> Tensor:
    return torch.ones_like(tokens[..., 0])


MODES: dict[str, Callable[[Tensor], Tensor]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.amax(1),
    "mean": lambda tokens: weighted_mean(tokens, _ones(tokens)),
    "mean_sqrt_len_tokens": lambda tokens: (
        weighted_mean(tokens, _ones(tokens)) * _ones(tokens).sum(1, keepdim=True).sqrt()
    ),
    "weightedmean": lambda tokens: weighted_mean(tokens, _ones(tokens).cumsum(1)),
    "lasttoken": lambda tokens: tokens[:, -1],
}
"""Each takes texts × tokens × features, with no padding."""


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

    def forward(self, tokens: Tensor) -> Tensor:
        joined = torch.cat([MODES[mode](tokens) for mode in self.modes], dim=1)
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
