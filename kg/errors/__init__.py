"""Errors that a user can put right. The command prints their message and nothing else."""

from pathlib import Path

from hcoe.errors import Error


class KgError(Error):
    """A fault in loading, storing or querying."""


class AbsentError(KgError):
    """There is no such concept."""


class InputError(KgError):
    """A fault in an input file."""

    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}" if line else f"{path}: {problem}")
