"""Reads and checks everything that one load is given."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hcoe.progress import progress
from kg.codes import known_or_own_system
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.notes import Notes
from kg.errors import InputError, KgError
from kg.readers import code_table, formats, rf2_files
from kg.readers.collector import Reading
from kg.readers.discovery import discover, is_nested_zip
from kg.readers.files import InputFile
from kg.readers.formats import ANNOTATIONS, CODE_TABLE, COMPANION, FORMATS, RF2
from kg.readers.notes import gather
from kg.releases import checked_release

_OF_A_RELEASE = re.compile(r"sct2_|der2_|CONCEPT(_RELATIONSHIP|_SYNONYM)?$")
_UNKNOWN = "it is in no format that kg reads"
_ABOUT_PATIENTS = "it holds annotated notes, or other rows about patients"
_FOR_ANNOTATIONS = (
    "A table of them needs a document column, such as note_id, and a code column, such as code. "
    "Name others with --document-column and --code-column."
)
_MAY_BE_ONE_NOTE = (".ann", ".json", ".txt")


@dataclass
class Inputs:
    """The readings of one load, each with its format, and the files that gave none, with why.

    `notes` are not yet counted, since that needs the vocabularies of the graph.
    """

    readings: list[tuple[str, Reading]] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    notes: Notes | None = None


def read_inputs(
    paths: Sequence[Path | str],
    *,
    format_name: str | None = None,
    system: str | None = None,
    release: str | None = None,
    notes: Corpus | None = None,
) -> Inputs:
    """Read files, folders and zips. `system` is for the tables that do not say theirs.

    `release` takes the place of what the files and their names say.
    """
    if format_name is not None and format_name not in formats.NAMES:
        known = ", ".join(formats.NAMES)
        raise KgError(f"There is no format {format_name!r}. Choose from {known}.")
    system = known_or_own_system(system) if system else None
    release = checked_release(release) if release else None
    chooser = _Chooser(format_name, system, notes)
    for path in paths:
        chooser.choose(Path(path).expanduser())
    annotated, groups = chooser.files(ANNOTATIONS), chooser.groups()
    if notes and not annotated:
        raise KgError(f"None of these files holds annotations. {_FOR_ANNOTATIONS}")
    if not (groups or annotated):
        raise KgError(_nothing_found(paths, chooser.passed_over))

    inputs = Inputs(passed_over=chooser.passed_over)
    with progress("Reading sources", len(groups)) as advance:
        for (kind, place), files in groups.items():
            reading = _read(kind, place, files, system)
            inputs.readings.append((kind, replace(reading, release=release or reading.release)))
            advance(1)
    if notes:
        inputs.notes = gather.read(annotated, chooser.files(COMPANION), notes, system)
    return inputs


def _read(kind: str, place: Path, files: list[InputFile], system: str | None) -> Reading:
    reading = FORMATS[kind].read(files, system)
    if reading.statements.concepts.is_empty() and reading.statements.edges.is_empty():
        reasons = "; ".join(f"{item.reason} ({item.examples[0]})" for item in reading.unused)
        problem = f"nothing in it can be used: {reasons or 'it has no codes'}. Check the file."
        raise InputError(place, None, problem)
    hashes = sorted(file.sha256() for file in files)
    whole = hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
    return replace(reading, hash=whole, place=str(place.resolve()))


class _Chooser:
    """Sorts files into those to read, by format, and those to pass over."""

    def __init__(self, forced: str | None, system: str | None, corpus: Corpus | None) -> None:
        self._forced, self._system, self._corpus = forced, system, corpus
        self._chosen: dict[Path, tuple[str, InputFile]] = {}
        self.passed_over: dict[str, str] = {}

    def choose(self, path: Path) -> None:
        """A file that the user named must give something. What lies in a folder need not."""
        objections, usable, named = {}, False, path.is_file()
        with progress("Looking at files", None) as advance:
            for file in discover(path):
                kind = self._forced or formats.recognise(file, self._system, self._corpus)
                if objection := self._objection(file, kind, named):
                    objections[file.place] = objection
                elif kind:
                    usable = True
                    self._chosen.setdefault(file.place.resolve(), (kind, file))
                advance(1)
        causes = {str(place): cause for place, (cause, _) in objections.items()}
        self.passed_over |= _unnamed(path, causes) if self._corpus and not named else causes
        if named and not usable:
            if len(objections) != 1:
                raise KgError(_nothing_found([path], causes))
            ((place, (cause, remedy)),) = objections.items()
            raise InputError(place, None, f"{cause}. {remedy}")

    def files(self, wanted: str) -> list[InputFile]:
        return [file for kind, file in self._chosen.values() if kind == wanted]

    def groups(self) -> dict[tuple[str, Path], list[InputFile]]:
        """The files of each source, by its format and place."""
        groups = defaultdict(list)
        for kind, file in self._chosen.values():
            if kind in FORMATS:
                groups[kind, FORMATS[kind].place(file)].append(file)
        for (kind, _), files in groups.items():
            if kind == RF2:
                _, spare = rf2_files.sort_files(files)
                self.passed_over |= {str(file.place): reason for file, reason in spare.items()}
                files[:] = [file for file in files if file not in spare] or files
        return groups

    def _objection(self, file: InputFile, kind: str | None, named: bool) -> tuple[str, str] | None:
        """The cause and the remedy, which is shown only for a path that was `named`."""
        if not file.start.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
            if _OF_A_RELEASE.match(file.label):  # the rest would load, as if it were whole
                raise file.error(None, "it is empty. Download or unpack the release again.")
            return "it is empty", "Download or save it again."
        if kind in (ANNOTATIONS, COMPANION):
            objection = _ABOUT_PATIENTS, "Give --corpus NAME to count what occurs together."
            return None if self._corpus else objection
        if self._corpus and kind == CODE_TABLE and code_table.may_be_annotations(file):
            cause = "it may be a vocabulary, or annotations with no known document column"
            return cause, "Load a vocabulary without --corpus, or give --document-column."
        if formats.has_patient_rows(file, kind) and not (kind is None and self._corpus):
            cause = "its rows are about patients, which must not enter the graph"
            return cause, "Load a table without patient, visit or note ids."
        if kind == CODE_TABLE and code_table.system_of_table(file, self._system) is None:
            return "it has codes and names, but of no known system", "Give --system NAME."
        if kind is None and is_nested_zip(file):
            return "it is a zip within a zip", "Unpack the outer one."
        if kind is None and self._corpus:
            return f"{_UNKNOWN}, and lacks a document or a code column", _FOR_ANNOTATIONS
        return None if kind else (_UNKNOWN, _hint(file) if named else "")


def _unnamed(folder: Path, causes: dict[str, str]) -> dict[str, str]:
    """Beside annotations, a file may be a single note and have its id for a name."""
    listed = {file: cause for file, cause in causes.items() if not file.endswith(_MAY_BE_ONE_NOTE)}
    if others := len(causes) - len(listed):
        listed[str(folder)] = f"{others:,} text or JSON files in it are empty or in no known format"
    return listed


def _hint(file: InputFile) -> str:
    if file.head and not file.head[0].endswith("\n") and len(file.head[0]) > 2**15:
        return "Its first line is longer than any header: check that its line ends are not lost."
    if file.path.suffix.lower() in (".xls", ".ods", ".numbers"):
        return "Save it as xlsx or CSV."
    return " ".join(formats.near_misses(file)) or f"The formats are {', '.join(formats.NAMES)}."


def _nothing_found(paths: Sequence[Path | str], passed_over: dict[str, str]) -> str:
    telling = sorted(passed_over.items(), key=lambda item: item[1] == _UNKNOWN)[:5]
    reasons = "".join(f"\n  {place}: {reason}" for place, reason in telling)
    return (
        f"Nothing in {', '.join(map(str, paths))} is a vocabulary or a link table that kg reads. "
        f"For annotated notes give --corpus NAME, and for your own codes --system NAME.{reasons}"
    )
