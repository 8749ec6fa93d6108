import errno
import os
import subprocess
import sys

import pytest

from hcoe.common.atomic import atomic


def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path):
    def write():
        with atomic(path) as partial:
            partial.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "table"
    path.write_text("old")
    with pytest.raises(OSError, match="No space") as failure:
        write()
    assert failure.value.filename == str(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_what_a_dead_process_left_is_deleted_and_a_live_ones_is_not(tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    dead, live = (tmp_path / f".run[1].{pid}.partial" for pid in (ended.pid, os.getppid()))
    for folder in (dead, live):
        folder.mkdir()
    with atomic(tmp_path / "run[1]") as partial:
        partial.mkdir()
    assert sorted(tmp_path.iterdir()) == [live, tmp_path / "run[1]"]
