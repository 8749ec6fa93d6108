import pytest

from kg.errors import KgError
from kg.readers.gold import read_gold
from tests.corpora import written

TREATMENTS = "doid_id,drug,category", "DOID:1,Metformin,DM", "DOID:1,Aspirin,SYM"
XREFS = "doid_code,resource,resource_id", "DOID:1,ICD9,250.00", "DOID:1,ICD10,E11", "DOID:1,MSH,D1"


def test_a_folder_gives_each_kind_and_other_files_are_passed_over(tmp_path):
    written(tmp_path, "a.csv", "Disease1,Disease2,RR", "I21;I22,e11,2", "H60,H59,3")
    written(tmp_path, "b.csv", "term1;term2;rating", "Gout;Pain in toe;2,5")
    written(tmp_path, "c.csv", *TREATMENTS)
    written(tmp_path, "d.csv", *XREFS)
    written(tmp_path, "e.csv", "term,codes", "gout,M10")
    gold = read_gold([tmp_path])
    assert gold.comorbid == [("I21", "E11"), ("H60", "H59")]
    assert len(set(gold.chapters.values())) == 4
    assert gold.ratings == [("Gout", "Pain in toe", 2.5)]
    assert gold.treatments == [("Metformin", "DOID:1")]
    assert gold.diseases == {"DOID:1": ["ICD9CM:250.00", "ICD10CM:E11"]}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a,b", "1,2"], "holds no gold set"),
        (["disease1,disease2", "I50,428"], "line 2.*'428' is no ICD-10 category"),
        (["term1,term2,rating", "a,b,high"], "line 2.*'high' is no number"),
        (["term1,term2,rating", "a,,1"], "a term is missing"),
        (TREATMENTS, "Give both"),
    ],
)
def test_refusals(tmp_path, lines, message):
    with pytest.raises(KgError, match=message):
        read_gold([written(tmp_path, "gold.csv", *lines)])
