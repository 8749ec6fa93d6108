"""A checkpoint's files, and what they say of its pooling in the layout of sentence-transformers.

Importing this does not import torch.
"""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hcoe.errors import HcoeError

log = logging.getLogger(__name__)

_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
"""The older spelling of `pooling_mode`, in the order in which the vectors are joined."""

_USUAL_MODULES = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"}]


@dataclass(frozen=True)
class OwnPooling:
    """The vectors of `modes` are joined, and go through `layers`: each a class and its folder."""

    modes: list[str]
    layers: list[tuple[str, str]]
    lower_case: bool
    max_tokens: int | None


def own_pooling(name: str) -> OwnPooling | None:
    """Read the pooling of the checkpoint with this hub name or folder, if it states one."""
    try:
        modules = read_json(name, "modules.json") or _USUAL_MODULES
        steps = [(module["type"].rpartition(".")[2], module["path"]) for module in modules]
        at = next((n for n, (kind, _) in enumerate(steps) if kind == "Pooling"), None)
        config = None if at is None else read_json(name, f"{steps[at][1]}/config.json")
        if at is None or config is None:
            return None
        modes = config.get("pooling_mode") or [m for key, m in _FLAGS.items() if config.get(key)]
        texts = read_json(name, "sentence_bert_config.json") or {}
        return OwnPooling(
            modes=[modes] if isinstance(modes, str) else modes or ["mean"],
            layers=steps[1:at] + steps[at + 1 :],
            lower_case=bool(texts.get("do_lower_case")),
            max_tokens=texts.get("max_seq_length"),
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise HcoeError(
            f"The encoder {name} has a damaged modules.json or pooling configuration ({error}). "
            "Restore it, or give `pooling=`."
        ) from error


def full_name(name: str) -> str:
    """Return a checkpoint's folder as an absolute path, or else its hub name as it is."""
    return str(folder.resolve()) if (folder := Path(name).expanduser()).is_dir() else name


def file_states(name: str) -> list[tuple[str, int, int, int]]:
    """List the path, size and times of each of the checkpoint's files on this machine."""
    if not (folder := Path(full_name(name))).is_dir():
        from huggingface_hub import errors, try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(name, "config.json")
        except errors.HFValidationError:
            return []
        if not isinstance(cached, str):
            return []
        folder = Path(cached).parent
    elif not (folder / "config.json").is_file():
        return []
    paths = sorted((*folder.glob("*"), *folder.glob("*/*")))
    states = ((path, path.stat()) for path in paths if path.is_file())
    return [(str(path), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in states]


def read_json(name: str, file: str) -> Any:
    path = checkpoint_file(name, file)
    return None if path is None else json.loads(path.read_bytes())


def checkpoint_file(name: str, file: str) -> Path | None:
    """Find a file in the checkpoint's folder, the model cache or the hub, or return None."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file if (folder / file).is_file() else None
    import huggingface_hub as hub

    try:
        if cached := hub.try_to_load_from_cache(name, file):  # or a mark that there is none
            return Path(cached) if isinstance(cached, str) else None
        # Offline this fails at once, where a download would retry for minutes.
        return Path(hub.hf_hub_download(name, file)) if hub.file_exists(name, file) else None
    except Exception as error:  # the hub's client and its transport share no base class
        refused = isinstance(error, hub.errors.HfHubHTTPError) and error.response.is_client_error
        if not (refused or isinstance(error, hub.errors.HFValidationError)):
            log.warning(f"Could not ask the hub for {file} of {name} ({type(error).__name__}).")
        return None
