"""Errors that a user can put right. The command prints their message and nothing else."""

from pathlib import Path


class KgError(Exception):
    """A fault whose message gives the cause and the remedy."""


class InputError(KgError):
    """A fault in an input file."""

    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}" if line else f"{path}: {problem}")
