"""A run that is not as it was written is refused, and a checkpoint is passed over."""

import json
import random
import shutil

import pytest
import torch

from hcoe.common.checkpoint import Checkpoints
from kg.errors import KgError
from kg.runs.run import Run
from kg.runs.space import Space
from tests.stored import RUNS, VERSION_1


def overwrite(path, content, at=0.5):
    with path.open("r+b") as file:
        file.seek(int(at * path.stat().st_size) // 8 * 8)
        file.write(content)


@pytest.fixture
def sealed(tmp_path):
    old = Run.open(VERSION_1 / "runs" / "stored-default")
    return Run(old.record, old.weights, old.embeddings, old.embeddings.concepts).save(
        tmp_path / "new"
    )


def test_one_flipped_bit_in_any_file_is_found(sealed):
    files = sorted(path for path in sealed.iterdir() if path.name != "run.json")
    assert len(files) == 5
    for path in files:
        content = path.read_bytes()
        overwrite(path, bytes([content[len(content) // 2 // 8 * 8] ^ 1]))
        with pytest.raises(KgError, match=f"is damaged .{path.name} does not match"):
            Space.open(sealed)
        path.unlink()
        with pytest.raises(KgError, match=f"is damaged .*{path.name}"):
            Run.open(sealed)
        path.write_bytes(content)
    assert len(Run.open(sealed).embeddings.points("node")) == 68


def test_the_record_is_checked_but_for_where_the_encoder_is(sealed):
    record = sealed / "run.json"
    fields = json.loads(record.read_text())
    record.write_text(json.dumps(fields | {"settings": fields["settings"] | {"encoder": "moved"}}))
    assert Run.open(sealed).record.settings.encoder == "moved"
    for changed in (
        fields | {"settings": fields["settings"] | {"serve": "path"}},
        {key: value for key, value in fields.items() if key != "checksums"},
    ):
        record.write_text(json.dumps(changed))
        with pytest.raises(KgError, match="is damaged"):
            Run.open(sealed)


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("content", [bytes(512), random.Random(0).randbytes(512)], ids=["0", "?"])
@pytest.mark.parametrize(
    ("file", "at"),
    [("vectors.safetensors", at) for at in (0.1, 0.4, 0.9)]
    + [("model.safetensors", 0.4), ("concepts.parquet", 0.1), ("names.parquet", 0.2)],
)
def test_a_lost_sector_is_found_in_format_version_1_too(tmp_path, run, content, file, at):
    folder = shutil.copytree(VERSION_1 / "runs" / run, tmp_path / run)
    overwrite(folder / file, content, at)
    with pytest.raises(KgError, match="is damaged"):
        Run.open(folder)


def test_training_does_not_resume_from_a_damaged_checkpoint(tmp_path, caplog):
    checkpoints, generator = Checkpoints(tmp_path), torch.Generator()
    checkpoints.save("stage", {"weights": torch.ones(10_000)}, generator)
    assert checkpoints.resume("stage", generator)["weights"].sum() == 10_000
    overwrite(tmp_path / "stage.safetensors", bytes(8))
    assert checkpoints.resume("stage", generator) is None
    assert "is damaged" in caplog.text
