"""Exports a checkpoint to ONNX, with its tokenizer and pooling, and checks the result."""

import io
import logging
import warnings

import numpy as np
import onnx
import torch

from hcoe.common.settings import Precision
from hcoe.encoders.checkpoint import Checkpoint
from hcoe.encoders.quantisation import quantise
from hcoe.encoders.runtime import ExportedEncoder

log = logging.getLogger(__name__)

_INPUTS = ["ids", "special_tokens_mask"]
_OPSET = 17
_TOLERANCE = {"float32": 1e-6, "int8": 0.02}
"""The mean squared error that is allowed, as a share of the variance among the probes."""
_PROBES = (
    "gout",
    "ALL",
    "metformin",
    "amoxicillin and beta-lactamase inhibitor",
    "Ménière's disease, left ear",
    "Type 2 diabetes mellitus with diabetic nephropathy",
    "Chronic kidney disease, stage 3b",
    "Displaced fracture of neck of right femur, subsequent encounter for closed fracture",
    "Excision of Gallbladder, Percutaneous Endoscopic Approach",
    "Abnormality of the nervous system",
    "dolor torácico",
    "short of breath on exertion; " * 40,
)


def export(checkpoint: Checkpoint, precision: Precision) -> bytes | None:
    """Return the model, or None if it cannot be exported or would give other vectors."""
    log.info(f"Exporting the encoder in {precision}")
    try:
        model = _traced(checkpoint)
        if precision == "int8":
            quantise(model)
        content: bytes = model.SerializeToString()
        del model
        found = ExportedEncoder(content, checkpoint.name, "", precision).encode(_PROBES)
    except Exception as error:  # tracing runs the model's own code, and ONNX holds 2 GB at most
        cause = str(error).strip().partition("\n")[0]
        log.info(f"The encoder cannot be exported: {cause}")
        return None
    wanted = checkpoint.encode(_PROBES)
    if not np.square(found - wanted).mean() <= _TOLERANCE[precision] * wanted.var(axis=0).mean():
        log.info(f"In {precision}, the exported encoder strays too far from its checkpoint.")
        return None
    return content


def _traced(checkpoint: Checkpoint) -> onnx.ModelProto:
    tokenizer, file = checkpoint.tokenizer(), io.BytesIO()
    example = tokenizer.encode(_PROBES[5])
    inputs = tuple(torch.tensor([getattr(example, key)] * 2) for key in _INPUTS)
    with warnings.catch_warnings(action="ignore"):  # of tracing's risks, which the probes check
        torch.onnx.export(
            checkpoint.network,
            inputs,
            file,  # type: ignore[arg-type]
            input_names=_INPUTS,
            dynamic_axes={key: {0: "texts", 1: "tokens"} for key in _INPUTS},
            opset_version=_OPSET,
            dynamo=False,  # its exporter takes five times as long
        )
    model = onnx.load_from_string(file.getvalue())
    stated = {"tokenizer": tokenizer.to_str(), "lower_case": "yes" * checkpoint.lower_case}
    onnx.helper.set_model_props(model, stated | {"pooling": checkpoint.pooling})
    return model
