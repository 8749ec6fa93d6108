"""What training needs to go on after an interruption as if there had been none."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Generator, Tensor

from hcoe.errors import HcoeError

State = dict[str, Tensor]


@dataclass(frozen=True)
class Checkpoints:
    """A file in `folder` for each stage of one training. With no folder, nothing is kept."""

    folder: Path | None = None

    def save(self, stage: str, state: State, generator: Generator) -> None:
        """With the state of `generator` and of torch's own. The earlier file stays until then."""
        if self.folder is None:
            return
        random = {"random.own": generator.get_state(), "random.cpu": torch.get_rng_state()}
        for device in {tensor.device for tensor in state.values() if tensor.is_cuda}:
            random[f"random.{device}"] = torch.cuda.get_rng_state(device)
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / "partial"
        try:
            save_file({k: v.detach().cpu() for k, v in (state | random).items()}, partial)
        except SafetensorError as error:
            partial.unlink(missing_ok=True)
            raise HcoeError(
                f"Cannot write to {self.folder}: {error}. Make room on its disk, and run the same "
                "command again."
            ) from error
        partial.replace(self.folder / f"{stage}.safetensors")

    def resume(self, stage: str, generator: Generator) -> State | None:
        """The stage's last state, if it has one. The random generators are set as they were."""
        if self.folder is None:
            return None
        try:
            state = load((self.folder / f"{stage}.safetensors").read_bytes())
        except (FileNotFoundError, SafetensorError):  # a power failure can cut it short
            return None
        generator.set_state(state.pop("random.own"))
        torch.set_rng_state(state.pop("random.cpu"))
        for device, random in part(state, "random").items():
            torch.cuda.set_rng_state(random, device)
        return state


NO_CHECKPOINTS = Checkpoints()


def named(name: str, state: State) -> State:
    return {f"{name}.{key}": tensor for key, tensor in state.items()}


def part(state: State, name: str) -> State:
    """What `named` put under `name`."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}


def optimiser_state(optimiser: torch.optim.Optimizer) -> State:
    """Its parameters' values, and its moments."""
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
