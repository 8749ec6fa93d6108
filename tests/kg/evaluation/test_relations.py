import json
import re

import polars as pl

from kg.common.run_record import list_runs
from kg.evaluation.relations_report import figures, report
from tests.helpers import kg, load_files, refusal, snapshot


def test_the_command_writes_a_table_json_and_one_page(graph, checkpoint, tmp_path):
    classes = [f"{letter}01A{fourth}" for letter in "ABC" for fourth in "ABC"]
    codes = {code[:n] for code in classes for n in (1, 3, 4, 5)}
    codes |= {f"{code}{number:02}" for code in classes for number in range(1, 25)}
    rows = (f"{code},name {code[::-1]},NA,NA,NA,NA\n" for code in sorted(codes))
    (tmp_path / "atc.csv").write_text("atc_code,atc_name,ddd,uom,adm_r,note\n" + "".join(rows))
    load_files(graph, tmp_path / "atc.csv")
    table = tmp_path / "<img src=x>[red].parquet"
    ids = [f"ATC:{code}" for code in codes]
    points = [[0.9 * (key[4:9] == code) for code in classes] for key in ids]
    pl.DataFrame({"id": ids, "embedding": points}).write_parquet(table)
    before = snapshot(graph)

    options = ["--encoder", checkpoint, "--epochs", "2", "--out", tmp_path / "report"]
    done = kg("evaluate", "relations", *options, "--vectors", table, "--curvature", "1/1")
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    assert (snapshot(graph), list_runs()) == (before, [])
    assert re.search(r"published: HCOE +76.3 +other data and encoder", done.stdout)
    assert "Not run: ICD to ICD" in done.stdout
    assert table.name in done.stdout

    result = json.loads((tmp_path / "report" / "relations.json").read_text())
    placed = result["tests"]["placement_atc_class"]["results"]
    assert placed[f"vectors 1: {table.name}"]["figures"]["hits_at_1"]["value"] == 100
    assert {"default", "paper", "frozen encoder", "nearest name", "popularity"} < placed.keys()
    assert all(any(row.kind == "rule" for row in one.rows) for one in report(result).tables[:-1])
    listed = figures(result).filter(test="placement_atc_class", method="default", measure="mrr")
    figure = placed["default"]["figures"]["mrr"]
    assert listed.row()[3:] == (figure["value"], figure["low"], figure["high"])
    page = (tmp_path / "report" / "relations.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert not re.search(r"<img|<script|<link|https?:", page)
    assert f"{placed['default']['figures']['mrr']['value']:.1f}" in page

    assert "already there" in refusal(kg("evaluate", "relations", *options))
    assert "one --curvature for each" in refusal(kg("evaluate", "relations", "--curvature", "1"))
