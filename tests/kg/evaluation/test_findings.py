import pytest

from kg.evaluation.report import Figure, Report, ResultTable, Row


@pytest.mark.parametrize(
    ("own", "verdict"), [(90, "ahead of"), (79, "not clearly different from"), (70, "behind")]
)
def test_a_report_opens_with_the_recipe_against_the_best_other_method(own, verdict):
    rows = [
        Row(("default", Figure(mean=own, error=1)), "model"),
        Row(("weak", Figure("", 60, 59, 61)), "baseline"),
        Row(("strong", Figure("", 80, 79, 81)), "rule"),
        Row(("paper", Figure("", 99, 98, 100)), "published"),
    ]
    page = Report("Title", [], "", [ResultTable("Death", ("Method", "AUROC"), rows)], "").page()
    assert f"Death: default is {verdict} strong. AUROC is {own}.0 against 80.0." in page
    assert page.partition("AUROC")[2].startswith(" is the area under the ROC curve")
    assert "MRR" not in page
