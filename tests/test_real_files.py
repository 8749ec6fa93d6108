"""The publishers' full files, in the folder that KG_TEST_DATA names."""

import csv
import gzip
import math
import unicodedata
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from kg.demo.sources import SAMPLE
from kg.errors import KgError
from kg.query.describe import describe, status
from kg.query.lookup import resolve
from kg.readers.corpus import Corpus
from kg.readers.inputs import read_inputs
from tests.helpers import cypher, load_files, names, pairs, read

CCS = "ccs/ccs_dx_icd10cm_2019_1.csv.gz"
ORDER = "icd/icd10cm_order_2026.txt.gz"
PHECODE_MAP, PHECODES = "phecode/phecode12.csv.gz", "phecode/phecode_definitions1.2.csv"
LINKS = "drugs/medi2_hps_atc5_icd.csv.gz"


def test_the_full_graph(graph, real_data):
    files = (CCS, ORDER, "atc", PHECODE_MAP, PHECODES, LINKS)
    load_files(graph, *(real_data / name for name in files))
    counts = {row["system"]: row["concepts"] for row in status(graph)["systems"]}
    assert (counts["ATC"], counts["CCSDX"], counts["PHECODE"]) == (6996, 283 + 135 + 18, 1866)

    with gzip.open(real_data / CCS, "rt") as file:
        listed = {row[0].strip("'"): row[1].strip("'") for row in list(csv.reader(file))[1:]}
    query = "MATCH (c)-[r:GROUPED_IN]->(g) RETURN replace(c.code, '.', ''), g.code, r.inferred"
    grouped = [tuple(row.values()) for row in cypher(graph, query)]
    assert len(listed) == 72446
    assert {code: group for code, group, inferred in grouped if not inferred} == listed
    assert len({code for code, _, _ in grouped}) == len(grouped)

    query = "MATCH (:Concept {id: 'ICD10CM:E11.9'})-[*]->(c:CCSDX) RETURN DISTINCT c.code AS code"
    assert {row["code"] for row in cypher(graph, query)} == {"49", "M3.2", "M3"}
    with pytest.raises(KgError, match="ambiguous"):
        resolve(graph, "A01")
    with pytest.raises(KgError, match="no concept"):
        resolve(graph, "ICD10CM:I84.22")
    found = describe(graph, resolve(graph, "E11.22"))
    assert found["name"] == "Type 2 diabetes mellitus with diabetic chronic kidney disease"


def test_the_tabular_list_and_the_order_file_agree(real_data):
    def unaccented(name):
        return unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()

    tabular = names(read(real_data / "icd/icd10c-tabular-April-1-2026.xml.gz"))
    order = names(read(real_data / ORDER))
    assert tabular.keys() == order.keys()
    assert sum(unaccented(tabular[key]) == order[key] for key in order) > 0.999 * len(order)


def test_phecode_parents_agree_between_the_files_and_with_the_demos_sample(real_data):
    mapped, defined = (read(real_data / name).statements.edges for name in (PHECODE_MAP, PHECODES))
    sample = read(SAMPLE / "model-written-phecodes.csv").statements.edges
    assert pairs(sample, "IS_A") < pairs(mapped, "IS_A") <= pairs(defined, "IS_A")
    assert pairs(sample, "MAPS_TO") < pairs(mapped, "MAPS_TO")


def test_the_demos_drugs_have_their_real_codes(real_data):
    real, sample = names(read(real_data / "atc")), names(read(SAMPLE / "model-written-drugs.csv"))
    assert sample.keys() < real.keys()
    substances = {key: name for key, name in sample.items() if len(key) == len("ATC:A10BA02")}
    assert substances.items() < real.items()


def test_distemist_by_brute_force(real_data):
    paths = sorted(real_data.glob("notes/distemist_*"))
    notes = defaultdict(set)
    for path in paths:
        for line in path.read_text(encoding="utf-8").splitlines()[1:]:
            cells = line.split("\t")
            notes[cells[0].removeprefix("es-")] |= set(cells[6].split("+")) - {"NOMAP"}
    alone = Counter(code for codes in notes.values() for code in codes)
    both = Counter(pair for codes in notes.values() for pair in combinations(sorted(codes), 2))
    expected = {
        (f"SNOMED:{a}", f"SNOMED:{b}"): math.log(n * len(notes) / alone[a] / alone[b])
        / math.log(len(notes) / n)
        for (a, b), n in both.items()
        if n >= 2
    }
    ((_, reading),) = read_inputs(paths, notes=Corpus("distemist", 2)).readings
    rows = reading.statements.edges.select("start", "end", "npmi").iter_rows()
    assert {(a, b): npmi for a, b, npmi in rows} == pytest.approx(expected)
