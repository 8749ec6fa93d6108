"""Multiplies in bfloat16 during a training step, on processors that do so natively."""

import torch
from torch import Tensor
from torch.nn import functional

_IS_NATIVE = torch.cpu._is_avx512_bf16_supported()
"""Where it is emulated, it is slower than float32."""
_ROW_STEP = 64


def mixed_precision() -> torch.autocast:
    """Return a context for a step's products on the CPU. Weights and losses stay in float32."""
    # With the cache, results would depend on the caller's own autocast, which keeps it filled.
    return torch.autocast("cpu", torch.bfloat16, enabled=_IS_NATIVE, cache_enabled=False)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Return inputs × weightᵀ + bias, for any number of inputs."""
    return functional.linear(_padded(inputs), weight, bias)[: len(inputs)]


def products(anchors: Tensor, others: Tensor) -> Tensor:
    """Return anchors × othersᵀ, for any number of others."""
    return (anchors @ _padded(others).T)[:, : len(others)]


def _padded(rows: Tensor) -> Tensor:
    """Round the rows' number up: in bfloat16, torch compiles and keeps a kernel for each shape."""
    if not (rows.is_cpu and torch.is_autocast_enabled("cpu")):
        return rows
    return functional.pad(rows.bfloat16(), (0, 0, 0, -len(rows) % _ROW_STEP))
