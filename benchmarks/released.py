"""The first release, which benchmarks run by turns with today's code. It needs git's history."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

RELEASE = "cf14d85"

_ROOT = Path(__file__).parent.parent


def source() -> Path:
    """Unpack the release into build/bench, once, and return its folder.

    A program imports it, and not today's code, if the folder is its PYTHONPATH.
    """
    folder = _ROOT / "build" / "bench" / RELEASE
    if not (folder / "kg" / "cypher").exists():
        archive = subprocess.run(["git", "archive", RELEASE], cwd=_ROOT, stdout=subprocess.PIPE)
        if archive.returncode:
            sys.exit(f"This benchmark needs a clone with the commit {RELEASE}.")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
        (folder / "kg" / "cypher").symlink_to("../cypher")
    return folder


def command() -> tuple[str, Path]:
    """Return the release's `kg`."""
    return sys.executable, source() / "cli.py"
