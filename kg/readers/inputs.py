"""Reads and checks everything that one load is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hcoe.common.progress import progress
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.notes import Notes
from kg.errors import InputError, KgError
from kg.parsing.choices import Choices, Usage
from kg.parsing.files import InputFile, joint_hash
from kg.parsing.rows import nothing_usable
from kg.readers import advice, formats, options
from kg.readers.chooser import Chooser, nothing_found
from kg.readers.formats import ANNOTATIONS, COMPANION, FORMATS
from kg.readers.notes import gather
from kg.readers.vocabularies.collector import ParsedSource
from kg.terminology.codes import known_or_own_system
from kg.terminology.releases import checked_release


@dataclass
class Inputs:
    """The readings of one load, each with its format, and the files that gave none, with why.

    `notes` are not yet counted, since that needs the vocabularies of the graph. `tables` says what
    was used of each file, and `remarks` are for the report. `selected` is whether --where applied.
    """

    readings: list[tuple[str, ParsedSource]] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    notes: Notes | None = None
    tables: list[Usage] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    selected: bool = False


def read_inputs(
    paths: Sequence[Path | str],
    *,
    format_name: str | None = None,
    system: str | None = None,
    release: str | None = None,
    notes: Corpus | None = None,
    choices: Choices | None = None,
) -> Inputs:
    """Read files, folders and zips. `system` is for the tables that do not say theirs.

    `release` takes the place of what the files and their names say. `choices` say how to read
    the tables. An option that applies to none of the files is refused.
    """
    if format_name is not None and format_name not in formats.NAMES:
        known = ", ".join(formats.NAMES)
        raise KgError(f"There is no format {format_name!r}. Choose from {known}.")
    system = known_or_own_system(system) if system else None
    release = checked_release(release) if release else None
    choices = choices or Choices()
    chooser = Chooser(format_name, system, notes, choices)
    for path in paths:
        chooser.choose(Path(path).expanduser())
    chooser.check_sheets()
    annotated, groups = chooser.files(ANNOTATIONS), chooser.groups()
    if notes and not annotated:
        raise KgError(f"None of these files holds annotations. {advice.FOR_ANNOTATIONS}")
    if not (groups or annotated):
        raise KgError(nothing_found(paths, chooser.passed_over))

    if release and not groups:
        raise KgError("--release is for vocabularies and links: a corpus has none. Leave it out.")

    inputs = Inputs(passed_over=chooser.passed_over, selected=bool(choices.where))
    inputs.tables = [file.usage for files in groups.values() for file in files]
    with progress("Reading sources", len(groups)) as advance:
        for (kind, place), files in groups.items():
            reading = _read(kind, place, files, system)
            inputs.readings.append((kind, replace(reading, release=release or reading.release)))
            advance(1)
    if notes:
        _read_notes(inputs, annotated, chooser.files(COMPANION), notes, system, choices)
    options.check_columns(choices, inputs.tables)
    inputs.remarks += options.encoding_remarks(choices, inputs.tables)
    if system:
        systems = {item.name: options.systems_in(item.statements) for _, item in inputs.readings}
        if inputs.notes:
            systems[f"the corpus {inputs.notes.corpus.name}"] = options.systems_of(inputs.notes.ids)
        guessed = any(kind == formats.ICD_DESCRIPTIONS for kind, _ in groups)
        inputs.remarks += options.system_remarks(system, systems, guessed)
    inputs.tables = [usage for usage in inputs.tables if usage.used or usage.encoding]
    return inputs


def _read_notes(
    inputs: Inputs,
    annotated: list[InputFile],
    companions: list[InputFile],
    corpus: Corpus,
    system: str | None,
    choices: Choices,
) -> None:
    notes, admissions = gather.tables_beside(companions, corpus, choices)
    inputs.notes = gather.read(annotated, notes, admissions, corpus, system)
    inputs.remarks += inputs.notes.remarks
    inputs.tables += gather.usages([*annotated, *notes, *admissions], corpus)
    beside = {file.place.resolve() for file in (*notes, *admissions)}
    spare = (file for file in companions if file.place.resolve() not in beside)
    inputs.passed_over |= {
        str(file.place): "--notes or --admissions names another" for file in spare
    }


def _read(kind: str, place: Path, files: list[InputFile], system: str | None) -> ParsedSource:
    reading = FORMATS[kind].read(files, system)
    if reading.statements.concepts.is_empty() and reading.statements.edges.is_empty():
        raise InputError(place, None, nothing_usable(reading.unused))
    return replace(reading, hash=joint_hash(files), place=str(place.resolve()))
