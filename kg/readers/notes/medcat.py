"""The output of MedCAT and of MedCATservice, and MedCATtrainer's exports, as JSON or JSON Lines."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any

import polars as pl

from kg.cooccurrence.corpus import Corpus
from kg.parsing.choices import fold, has_word
from kg.parsing.files import InputFile
from kg.parsing.questions import MEDCAT_TASKS, NEGATED, PRESENT, REJECTED
from kg.parsing.rows import Rows
from kg.parsing.text import tidy
from kg.readers.notes import columns
from kg.readers.notes.collector import CorpusCollector
from kg.readers.notes.mentions import OF_A_NOTE, Mentions
from kg.readers.notes.tables import with_umls

UNVALIDATED = "annotations that nobody has validated"

_JSON = re.compile(r'\s*(\[\s*[\[{]|\{\s*")')
_KEY = re.compile(r'"(entities|projects)"\s*:\s*[\[{]|"result"\s*:[\s\S]*?"annotations"\s*:')
_KEY_WITHIN_BYTES = 2**22
_NOT_SPACE = re.compile(r"\S")
_NAMES = ("pretty_name", "source_value", "detected_name", "value")
_WEAK_IDS = ("id", "name")
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class _Document:
    """One note. `content` tells two of one id apart, and `fields` may name the patient."""

    id: str
    annotations: list[Any]
    fields: dict[str, Any]
    content: str = ""


def matches(file: InputFile) -> bool:
    if not _JSON.match(file.opening):
        return False
    with file.open() as stream:  # a note's whole text may come before its entities
        further = stream.read(_KEY_WITHIN_BYTES).decode("ascii", "ignore")
    return any(map(_KEY.search, (file.opening, further)))


def read(file: InputFile, collector: CorpusCollector) -> Mentions:
    """Read the annotations. A document counts as a note even if none of its annotations does."""
    try:
        return Mentions.of(_parts(file, collector), collector.system or "SNOMED")
    except json.JSONDecodeError as error:
        problem = f"this is not whole JSON, at column {error.colno}. Write it again with json.dump."
        raise file.error(error.lineno, problem) from error
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise file.error(
            None,
            "it is neither MedCAT's output nor a MedCATtrainer export. Each document needs its "
            "entities or annotations, and each of those a cui.",
        ) from error


def _parts(file: InputFile, collector: CorpusCollector) -> Iterator[Rows]:
    corpus = collector.corpus
    name = next((key for key in _NAMES if fold(key) == fold(corpus.name_column or "")), None)
    patient = columns.preferring(corpus.patient_header, columns.PATIENT)
    described = (patient, columns.VISIT, columns.TIME, columns.ADMITTED, columns.DISCHARGED)
    left_out: Counter[str] = Counter()
    records: list[tuple[str, ...]] = []
    fields: dict[str, list[tuple[str, str]]] = defaultdict(list)
    asserted = annotated = False
    for document in _documents(file, corpus):
        note = (document.id, *(_field(document.fields, keys) for keys in described))
        records.append((*note, document.content, "", ""))
        for key, value in document.fields.items() if not note[1] else ():
            if isinstance(value, str | int) and key != "text" and str(value) not in note:
                fields[key].append((document.id, str(value)))
        for annotation in document.annotations:
            annotation = {"cui": annotation} if isinstance(annotation, str) else annotation
            objection = _objection(annotation)
            annotated = True
            asserted |= objection is not None
            if objection:
                left_out[objection] += 1
            else:
                code, text = annotation["cui"] or "NOMAP", annotation.get(name) or ""
                records.append((*note, document.content, str(code), str(text)))
        if len(records) >= _ROWS_AT_ONCE:
            yield _rows(records, file, collector)
            records = []
    yield _rows(records, file, collector)
    for reason, count in left_out.items():
        collector.count(reason, count, [])
    collector.unasserted |= annotated and not asserted
    for key, values in fields.items():
        collector.suspects.see(file, key, pl.DataFrame(values, ["note", "value"], orient="row"))


def _rows(records: list[tuple[str, ...]], file: InputFile, collector: CorpusCollector) -> Rows:
    frame = pl.DataFrame(records, dict.fromkeys((*OF_A_NOTE, "code", "name"), str), orient="row")
    frame = frame.with_columns(tidy(pl.all()), line=pl.lit(None, pl.Int64), system=pl.lit(""))
    rows = Rows(frame, file, collector, private=True)
    return rows if collector.system else with_umls(rows)


def _objection(annotation: dict[str, Any]) -> str | None:
    """Say why an annotation does not count: empty if it says that it does, None if silent."""
    if not annotation.get("validated", True):
        rejected = any(map(annotation.get, ("killed", "deleted", "irrelevant")))
        return REJECTED if rejected else UNVALIDATED
    tasks = annotation.get("meta_anns") or {}
    named = tasks.items() if isinstance(tasks, dict) else ((task["name"], task) for task in tasks)
    values = [(name, task["value"] if isinstance(task, dict) else task) for name, task in named]
    values += [(key, value) for key, value in annotation.items() if _is_qualifier(key)]
    verdicts = {_verdict(name, str(value)): None for name, value in values if value is not None}
    return next(filter(None, verdicts), "" if "" in verdicts else None)


@lru_cache(1000)
def _is_qualifier(field: str) -> bool:
    """Recognise fields such as is_negated or assertion, which pipelines add to MedCAT's own."""
    return bool(_task(field) or PRESENT.ruled_out_by_true(field) or has_word(PRESENT.topic, field))


def _task(name: str) -> tuple[str, str] | None:
    return next((rule for names, rule in MEDCAT_TASKS.items() if fold(name) in names), None)


@lru_cache(1000)
def _verdict(task: str, value: str) -> str | None:
    verdict = PRESENT.verdict(task, value)
    if rule := _task(task):
        counting, reason = rule
        return "" if re.fullmatch(counting, fold(value)) else reason
    if verdict is None and has_word(PRESENT.topic, task):
        return NEGATED
    return None if PRESENT.ruled_out_by_true(task) == REJECTED and not verdict else verdict


def _documents(file: InputFile, corpus: Corpus) -> Iterator[_Document]:
    """Yield the documents, each with an id. A file's only one is named after it if it has none."""
    keys = columns.preferring(corpus.document_column, (*columns.NOTE, *_WEAK_IDS))
    found = (document for value in _values(file.text()) for document in _within(value, keys))
    first, second = next(found, None), next(found, None)
    if first and not (second or first.id):
        yield replace(first, id=file.label)
        return
    for number, document in enumerate(chain(filter(None, [first, second]), found)):
        yield document if document.id else replace(document, id=f"{file.place} {number}")


def _values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


def _within(value: Any, keys: tuple[str, ...], known_as: str = "") -> Iterator[_Document]:
    if isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str | int):
            yield from _within(value[1], keys, str(value[0]))
        else:
            yield from (document for item in value for document in _within(item, keys))
    elif "projects" in value.keys():  # noqa: SIM118, since text must fail here
        yield from _exported([doc for project in value["projects"] for doc in project["documents"]])
    elif "result" in value:  # MedCATservice's answer, for one note or for several
        results = value["result"] if isinstance(value["result"], list) else [value["result"]]
        for result in results:
            note = {**(result.get("footer") or {}), "entities": _served(result["annotations"])}
            yield from _within(note, keys, known_as if len(results) == 1 else "")
    elif "entities" in value:
        entities = value["entities"]
        found = list(entities.values()) if isinstance(entities, dict) else entities
        # A key, an id or a name may be a mere position in its batch, which another has too.
        stated = not known_as and _field(value, keys[: -len(_WEAK_IDS)])
        yield _Document(
            known_as or _field(value, keys), found, value, "" if stated else _digest(found)
        )
    else:
        yield from (found for key, item in value.items() for found in _within(item, keys, key))


def _served(annotations: Any) -> list[Any]:
    """Unwrap the entities, which the service's releases nest in lists and objects differently."""
    if isinstance(annotations, dict):
        if "cui" in annotations:
            return [annotations]
        return _served(annotations.get("entities", list(annotations.values())))
    if not isinstance(annotations, list):
        raise TypeError
    return [entity for item in annotations for entity in _served(item)]


def _exported(documents: list[dict[str, Any]]) -> Iterator[_Document]:
    """Yield the trainer's documents. Projects may share one, or have different ones of one name."""
    names = [str(document.get("name") or document["id"]) for document in documents]
    contents = [_digest(document.get("text") or document.get("id")) for document in documents]
    meanings = defaultdict(set)
    for name, content in zip(names, contents, strict=True):
        meanings[name].add(content)
    for name, content, document in zip(names, contents, documents, strict=True):
        key = name if len(meanings[name]) == 1 else f"{name} {content}"
        fields = {field: value for field, value in document.items() if field not in _WEAK_IDS}
        yield _Document(key, document["annotations"], fields, content * ("text" in document))


def _field(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    folded = {fold(key): value for key, value in fields.items() if value is not None}
    return next((str(folded[key]) for key in map(fold, keys) if key in folded), "")


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
