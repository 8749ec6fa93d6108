"""Runs Python on a copy of the source to which some files were added, and nothing else changed."""

import os
import shutil
import subprocess
import sys

from tests.helpers import ROOT


def run_extended(folder, added, program):
    """`added` has the text of each new file, by its path. Returns what `program` printed."""
    for package in ("kg", "hcoe"):
        shutil.copytree(ROOT / package, folder / package, dirs_exist_ok=True)
    for path, text in added.items():
        assert not (ROOT / path).exists()
        (folder / path).write_text(text, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
