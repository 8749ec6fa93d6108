import errno
from functools import partial

import pytest

from kg.common.output import together
from tests.helpers import refusal, serve_random
from tests.processes import Command, limit_files


def test_a_full_disk_gets_its_remedy_and_leaves_no_file(loaded, tmp_path):
    serve_random(loaded)
    for kind, name in (("vectors", "v.parquet"), ("graph", "g.pt")):
        command = Command("export", kind, tmp_path / name, before=partial(limit_files, 2000))
        message = " ".join(refusal(command.result()).split())
        assert f"{name}'. Make room on the disk" in message
    assert list(tmp_path.iterdir()) == []


def test_a_report_that_fails_halfway_leaves_none_of_its_files(tmp_path):
    def write():
        with together(tmp_path / "tables", tmp_path / "a.json", tmp_path / "a.html", earlier):
            (tmp_path / "tables").mkdir()
            (tmp_path / "tables" / "pairs.parquet").touch()
            (tmp_path / "a.json").touch()
            raise OSError(errno.ENOSPC, "No space left on device")

    earlier = tmp_path / "earlier"
    earlier.touch()
    with pytest.raises(OSError, match="No space"):
        write()
    assert list(tmp_path.iterdir()) == [earlier]
