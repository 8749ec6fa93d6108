import pandas as pd
import polars as pl
import pytest
import torch

from hcoe.errors import Error
from kg.api.offline import train
from kg.runs.space import Space

ROWS = [
    ("H", "Heart disease", None),
    ("H1", "Angina", "H"),
    ("H2", "Heart failure", "H"),
    ("H3", "Atrial fibrillation", "H"),
    ("L", "Lung disease", None),
    ("L1", "Asthma", "L"),
    ("L2", "Pneumonia", "L"),
    ("S", "Skin disease", None),
    ("S1", "Eczema", "S"),
    ("S2", "Psoriasis", "S"),
]
TABLE = pl.DataFrame(ROWS, ["code", "name", "parent"], orient="row")


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("KG_HOME", str(tmp_path / "home"))


def test_ten_rows_train_to_a_space_that_does_everything(checkpoint, tmp_path):
    space = train(TABLE, encoder=checkpoint, epochs=10, dimension=32)
    assert not (tmp_path / "home").exists()
    assert "default recipe, 10 concepts of LOCAL, 32 dimensions" in repr(space)
    for code, _, parent in TABLE.drop_nulls().rows():
        others = TABLE.filter(~pl.col("code").str.starts_with(parent))["code"].to_list()
        assert space.distance(code, parent) < space.distance(code, others).min()
    assert space.search("asthma", k=1).row(0) == ("LOCAL:L1", "Asthma", 1, False, "Asthma", False)
    assert space.place("Psoriasis!", k=1)["id"].item() in ("LOCAL:S", "LOCAL:S2")
    pooled = space.pool({"visit": [1], "code": ["H1"]})["embedding"].to_numpy()[0]
    assert pooled.tolist() == space.torch_embedding(["H1"])[0].weight[0].tolist()
    assert torch.equal(Space.open(space.save(tmp_path / "run")).embed("a"), space.embed("a"))
    with pytest.raises(Error, match="already exists"):
        space.save(tmp_path / "run")
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_each_kind_of_table_gives_the_same_vectors_and_a_name_saves_them(checkpoint, tmp_path):
    TABLE.write_csv(tmp_path / "mine.csv")
    options = {"system": "Mine", "recipe": "paper", "encoder": checkpoint, "epochs": 1}
    train(tmp_path / "mine.csv", name="kept", **options)
    columns = TABLE.to_dict(as_series=False)
    for table in (columns, pd.DataFrame(columns)):
        assert torch.equal(train(table, **options).vectors("H1"), Space.open().vectors("Mine:H1"))


def test_the_readers_checks_apply(checkpoint):
    with pytest.raises(Error, match="cycle"):
        train(TABLE.with_columns(pl.col("parent").fill_null("H1")), encoder=checkpoint)
