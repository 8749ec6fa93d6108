"""Encoders, with their exports in KG_CACHE. One that has been exported needs no torch."""

from typing import TYPE_CHECKING

from hcoe.common.settings import Pooling, Precision
from hcoe.encoders.encoder import Encoder
from hcoe.encoders.loading import exported, load_encoder, quickest
from kg.common.run_record import RunRecord, exports_cache
from kg.errors import KgError

if TYPE_CHECKING:
    import torch


def encoder_for(
    name: str, pooling: Pooling, precision: Precision, device: "torch.device | str" = "cpu"
) -> Encoder:
    """Load a checkpoint by its hub name or folder, and return the quickest way to run it."""
    if str(device) == "cpu":
        return load_encoder(name, pooling, precision, exports_cache())
    from hcoe.encoders.checkpoint import Checkpoint
    from hcoe.recipes.training import checked_device

    return quickest(Checkpoint(name, pooling, checked_device(device)), precision, exports_cache())


def encoder_of(record: RunRecord, device: "torch.device | str" = "cpu") -> Encoder:
    """Return the encoder that the run was trained on, and refuse one that has changed."""
    (name, pooling, precision), fingerprint = record.settings.encoding, record.encoder_fingerprint
    device = "cpu" if precision == "int8" else device  # a GPU would give slightly other features
    if str(device) == "cpu" and (found := exported(name, fingerprint, precision, exports_cache())):
        return found
    from hcoe.encoders.checkpoint import Checkpoint

    for infer_case in (True, False):  # in format version 1, a cased vocabulary could be lowered
        checkpoint = Checkpoint(name, pooling, device, infer_case=infer_case)
        if checkpoint.fingerprint == fingerprint:
            return quickest(checkpoint, precision, exports_cache())
    raise KgError(
        f"The encoder {name} is no longer the one that {record.name} was trained "
        "on, so new names would land in the wrong place. Restore it, or train again."
    )
