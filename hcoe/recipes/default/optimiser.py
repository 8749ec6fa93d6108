"""AdamW for the dense layers, and Adagrad for tables of which a step touches few rows."""

from collections.abc import Iterable

import torch
from torch import Tensor

from hcoe.common.checkpoint import State, named, optimiser_state, part, restore_optimiser
from hcoe.common.settings import Settings

_WARM_UP = 0.05


class Optimiser:
    """Steps at a rate that rises, and then falls to zero. `tables` have rates of their own.

    `inertia` is where their sums of squares start.
    """

    def __init__(
        self,
        dense: Iterable[Tensor],
        tables: list[tuple[Tensor, float]],
        settings: Settings,
        steps: int,
        inertia: float = 0.0,
    ) -> None:
        self._rate, self.steps, self.done = settings.learning_rate, steps, 0
        groups = [{"params": list(dense)}]
        self._adam = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self._tables = [(t, rate, t.new_full([len(t)], inertia)) for t, rate in tables]

    @property
    def size(self) -> int:
        """How many numbers the tables have."""
        return sum(table.numel() for table, _, _ in self._tables)

    def step(self, loss: Tensor) -> float:
        rising = (self.done + 1) / (_WARM_UP * self.steps)
        share = min(rising, 1 - self.done / self.steps)
        self.done += 1
        self._adam.zero_grad()
        torch.autograd.backward(loss)
        self._adam.param_groups[0]["lr"] = share * self._rate
        self._adam.step()
        for table, rate, squares in self._tables:
            _adagrad(table, squares, min(1, 2 * share) * rate)
        return loss.item()

    @torch.no_grad()
    def state(self) -> State:
        """Return all that steps change. Most rows of a table are still zero, and are left out."""
        state = named("adam", optimiser_state(self._adam)) | {"done": torch.tensor(self.done)}
        for number, (table, _, squares) in enumerate(self._tables):
            (rows,) = torch.where(table.any(1))
            state |= named(str(number), {"rows": rows, "values": table[rows], "squares": squares})
        return state

    @torch.no_grad()
    def restore(self, state: State) -> None:
        restore_optimiser(self._adam, part(state, "adam"))
        self.done = int(state["done"])
        for number, (table, _, squares) in enumerate(self._tables):
            saved = {key: value.to(table.device) for key, value in part(state, str(number)).items()}
            table.zero_()[saved["rows"]] = saved["values"]
            squares.copy_(saved["squares"])


@torch.no_grad()
def _adagrad(table: Tensor, squares: Tensor, rate: float) -> None:
    """Step with one sum of squares for each row. torch's Adagrad would double the memory."""
    if table.grad is None:
        return
    gradient, table.grad = table.grad.coalesce(), None
    rows, values = gradient.indices()[0], gradient.values()
    squares[rows] += values.square().mean(1)
    table.index_add_(0, rows, values * (-rate / (squares[rows].sqrt() + 1e-9)).unsqueeze(1))
