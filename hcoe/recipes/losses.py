"""The losses that recipes share. This imports no torch.

A loss is a function `loss(positive, negative)` of distances in the run's geometry. `positive` has
the distance from each of n anchors to a concept that should be near it, such as its parent.
`negative` is n × m, with the distances to concepts that should not. It returns a loss for each
anchor, or their mean.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from hcoe.common.settings import Custom, Settings
from hcoe.errors import HcoeError

if TYPE_CHECKING:
    from torch import Tensor

Loss = Callable[["Tensor", "Tensor"], "Tensor"]


def triplet(positive: "Tensor", negative: "Tensor", margin: float = Settings.margin) -> "Tensor":
    """Return the mean over negatives of max(0, positive − negative + margin)."""
    return (positive.unsqueeze(1) - negative + margin).relu().mean(1)


def softmax(positive: "Tensor", negative: "Tensor") -> "Tensor":
    """Return −log of the positive's probability, where each concept's is proportional to e^−d."""
    return (-negative).logsumexp(1).logaddexp(-positive) + positive


LOSSES: dict[str, Loss] = {"softmax": softmax, "triplet": triplet}


def loss_of(settings: Settings) -> Loss | None:
    """Return the loss that was asked for, or None for the recipe's own."""
    if settings.loss is None:
        return None
    name = settings.loss
    loss: Loss | None = name.value if isinstance(name, Custom) else LOSSES.get(name)
    if not callable(loss):
        raise HcoeError(
            f"There is no loss {name!r}. Choose from {', '.join(LOSSES)}, or give "
            "`recipe_settings` a function."
        )
    return partial(triplet, margin=settings.margin) if loss is triplet else loss


def summed(loss: Loss, positive: "Tensor", negative: "Tensor") -> "Tensor":
    """Return the total of `loss` over the anchors, which is 0 if there is nothing to compare."""
    if not negative.numel():
        return 0 * positive.sum()
    losses = loss(positive, negative)
    if getattr(losses, "shape", None) not in ((), positive.shape) or (
        positive.requires_grad and not losses.requires_grad
    ):
        raise HcoeError(
            "`loss=` must return a tensor that is computed from its arguments, with a value for "
            "each of `positive`, or their mean."
        )
    return losses.sum() if losses.dim() else losses * len(positive)
