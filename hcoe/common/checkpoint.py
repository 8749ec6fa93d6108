"""What training needs to go on after an interruption as if there had been none."""

import logging
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Generator, Tensor

from hcoe.common.atomic import atomic
from hcoe.common.damage import checksum_of
from hcoe.errors import HcoeError

log = logging.getLogger(__name__)

State = dict[str, Tensor]


@dataclass(frozen=True)
class Checkpoints:
    """A file in `folder` for each stage of one training. With no folder, nothing is kept."""

    folder: Path | None = None

    def save(self, stage: str, state: State, generator: Generator) -> None:
        """Replace the stage's file with `state` and that of `generator` and of torch's own."""
        if self.folder is None:
            return
        random = {"random.own": generator.get_state(), "random.cpu": torch.get_rng_state()}
        for device in {tensor.device for tensor in state.values() if tensor.is_cuda}:
            random[f"random.{device}"] = torch.cuda.get_rng_state(device)
        state = {key: tensor.detach().cpu() for key, tensor in (state | random).items()}
        try:
            with atomic(self.folder / f"{stage}.safetensors") as partial:
                save_file(state | {"checksum": _checksum(state)}, partial)
        except SafetensorError as error:
            raise HcoeError(
                f"Cannot write to {self.folder}: {error}. Make room on its disk, and run the same "
                "command again."
            ) from error

    def resume(self, stage: str, generator: Generator) -> State | None:
        """Return the stage's last state if it is sound, and set the generators as they were."""
        if self.folder is None or not (path := self.folder / f"{stage}.safetensors").exists():
            return None
        if (state := _sound_state(path)) is None:
            log.warning(f"The checkpoint {path} is damaged, so its stage starts again.")
            return None
        generator.set_state(state.pop("random.own"))
        torch.set_rng_state(state.pop("random.cpu"))
        for device, random in part(state, "random").items():
            torch.cuda.set_rng_state(random, device)
        return state


NO_CHECKPOINTS = Checkpoints()


def _checksum(state: State) -> Tensor:
    return torch.tensor(int(checksum_of({key: x.numpy() for key, x in state.items()}), 16))


def _sound_state(path: Path) -> State | None:
    try:
        state = load(path.read_bytes())
        return state if state.pop("checksum").equal(_checksum(state)) else None
    except (SafetensorError, KeyError):
        return None


def named(name: str, state: State) -> State:
    return {f"{name}.{key}": tensor for key, tensor in state.items()}


def part(state: State, name: str) -> State:
    """Return what `named` put under `name`."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}


def optimiser_state(optimiser: torch.optim.Optimizer) -> State:
    """Return the values of its parameters, and their moments."""
    state: State = {}
    for number, parameter in enumerate(optimiser.param_groups[0]["params"]):
        state |= named(str(number), {"value": parameter, **optimiser.state.get(parameter, {})})
    return state


@torch.no_grad()
def restore_optimiser(optimiser: torch.optim.Optimizer, state: State) -> None:
    moments = {}
    for number, parameter in enumerate(optimiser.param_groups[0]["params"]):
        moments[number] = part(state, str(number))
        parameter.copy_(moments[number].pop("value"))
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
