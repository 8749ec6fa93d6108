import json

import pytest

from kg.errors import InputError
from kg.parsing.questions import NEGATED, OF_OTHERS, REJECTED
from kg.readers.inputs import read_inputs
from kg.readers.notes.medcat import UNVALIDATED
from tests.corpora import held, notes_in, written
from tests.helpers import reasons

PRESSURE, SUGAR, ASTHMA = "38341003", "44054006", "195967001"


def entity(cui, **tasks):
    meta = {name: {"name": name, "value": value} for name, value in tasks.items()}
    return {"cui": cui, "pretty_name": f"Name {cui}", "source_value": "Secret", "meta_anns": meta}


def output(*entities):
    return {"entities": dict(enumerate(entities)), "tokens": []}


def export(*projects):
    return {"projects": [{"name": "project", "documents": documents} for documents in projects]}


def saved(folder, value, name="found.json"):
    return written(folder, name, json.dumps(value))


FIRST, SECOND = output(entity(SUGAR), entity(PRESSURE)), output(entity(SUGAR))
BOTH = [[f"SNOMED:{PRESSURE}", f"SNOMED:{SUGAR}"], [f"SNOMED:{SUGAR}"]]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"a": FIRST, "b": SECOND}, indent=2),
        json.dumps([FIRST, SECOND]),
        json.dumps([[1, FIRST], [2, SECOND]]),
        json.dumps([output(SUGAR, PRESSURE), output(SUGAR)]),
        f"{json.dumps(FIRST)}\n{json.dumps(SECOND)}",
        "\n".join(json.dumps({"note_id": n, **o}) for n, o in enumerate([FIRST, SECOND])),
        json.dumps([{"text": "long " * 30_000, **FIRST}, SECOND]),
    ],
    ids=range(7),
)
def test_the_ways_in_which_output_is_saved(tmp_path, text):
    notes = notes_in(written(tmp_path, "found.json", text))
    assert held(notes) == BOTH
    assert notes.names().null_count() == 2


def test_a_file_for_each_note_is_known_by_its_name(tmp_path):
    saved(tmp_path / "all", FIRST, "secret-1.json")
    saved(tmp_path / "all", SECOND, "secret-2.json")
    written(tmp_path / "all", "secret-1.txt", "The note.")
    table = written(tmp_path, "notes.csv", "note_id,mrn", "secret-1,7", "secret-2,7")
    notes = notes_in(tmp_path / "all", notes=[table], name_column="pretty_name")
    assert (held(notes), notes.summary()["patients"]) == (BOTH, 1)
    assert notes.names().to_list() == [f"Name {PRESSURE}", f"Name {SUGAR}"]
    assert "secret" not in repr(read_inputs([tmp_path / "all"], notes=notes.corpus))
    saved(tmp_path / "all" / "more", SECOND, "secret-1.json")
    with pytest.raises(InputError, match="another text"):
        notes_in(tmp_path / "all")


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        (entity(ASTHMA, Status="Affirmed"), None),
        (entity(ASTHMA, Presence="True", Subject="Patient", Time="Past"), None),
        (entity(ASTHMA, Negation="not negated"), None),
        (entity(ASTHMA, Status="Other"), NEGATED),
        (entity(ASTHMA, Presence="False"), NEGATED),
        (entity(ASTHMA, Presence="Hypothetical"), NEGATED),
        (entity(ASTHMA, Presence="Not present (False)"), NEGATED),
        (entity(ASTHMA, Negation="Yes"), NEGATED),
        ({"cui": ASTHMA, "meta_anns": [{"name": "Status", "value": "Negated"}]}, NEGATED),
        (entity(ASTHMA, Subject="Relative"), OF_OTHERS),
        ({"cui": ASTHMA, "validated": True, "correct": False, "alternative": True}, None),
        ({"cui": ASTHMA, "validated": True, "deleted": True}, REJECTED),
        ({"cui": ASTHMA, "killed": True}, REJECTED),
        ({"cui": ASTHMA, "validated": False}, UNVALIDATED),
    ],
)
def test_rejected_and_negated_mentions_are_counted_and_their_note_stays(
    tmp_path, annotation, reason
):
    documents = [{"id": 1, "annotations": [entity(SUGAR)]}, {"id": 2, "annotations": [annotation]}]
    notes = notes_in(saved(tmp_path, export(documents)))
    assert held(notes) == [[] if reason else [f"SNOMED:{ASTHMA}"], [f"SNOMED:{SUGAR}"]]
    assert reasons(notes) == ({reason: 1} if reason else {})


def test_projects_share_a_document_only_if_it_is_the_same(tmp_path):
    def document(text, cui):
        return {"id": len(text), "name": "Doc 0", "text": text, "annotations": [{"cui": cui}]}

    projects = [document("one", SUGAR)], [document("one", PRESSURE)], [document("other", SUGAR)]
    assert held(notes_in(saved(tmp_path, export(*projects)))) == BOTH


def test_the_system_is_that_of_the_codes_unless_it_is_given(tmp_path):
    assert held(notes_in(saved(tmp_path, output(entity("C0011849"))))) == [["UMLS:C0011849"]]
    path = saved(tmp_path, output(entity("e119")))
    assert held(notes_in(path, system="ICD10CM")) == [["ICD10CM:E11.9"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(FIRST)[:-20], "line 2: this is not whole JSON"),
        ('{"entities": {"0": {"name": "Secret"}}}', "each of those a cui"),
        ('{"projects": ["Secret"]}', "neither MedCAT's output"),
        (json.dumps(output(entity("44054007"))), "'44054007' fails SNOMED's check digit"),
        (json.dumps(output(entity(SUGAR, Status="Other"))), "Left out: 1 negated"),
    ],
)
def test_damage_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        notes_in(written(tmp_path, "found.json", text))
    assert "Secret" not in str(caught.value)


def test_notes_that_are_numbered_within_their_batch_are_not_merged(tmp_path):
    for name, cui in (("a.json", "44054006"), ("b.json", "38341003")):
        written(tmp_path, name, json.dumps({"0": {"entities": {"0": {"cui": cui}}}}))
    with pytest.raises(InputError, match="Make note ids unique"):
        notes_in(tmp_path)
    for name, cui in (("a.json", "44054006"), ("b.json", "38341003")):
        written(tmp_path, name, json.dumps({"note_id": 0, "entities": {"0": {"cui": cui}}}))
    assert held(notes_in(tmp_path)) == [["SNOMED:38341003", "SNOMED:44054006"]]


@pytest.mark.parametrize(
    "flag", [{"negated": True}, {"irrelevant": True}, {"meta_anns": {"Time": {"value": "Future"}}}]
)
def test_other_marks_against_a_mention(tmp_path, flag):
    past = {"cui": "44054006", "meta_anns": {"Time": {"value": "Past"}}}
    note = {"entities": {"0": past, "1": {"cui": "38341003", **flag}}}
    assert held(notes_in(written(tmp_path, "a.json", json.dumps(note)))) == [["SNOMED:44054006"]]
