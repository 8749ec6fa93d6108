"""Which reader a file needs, by its content."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hcoe.progress import progress
from kg.errors import InputError, KgError
from kg.readers import annotations, atc, ccs, corpus, icd_order, icd_tabular, links, phecode
from kg.readers.collector import Reading
from kg.readers.corpus import Corpus
from kg.readers.files import InputFile
from kg.readers.layout import fold

LINKS = "atc-icd-links"
ANNOTATIONS = "annotations"

# The first match wins: a link table may also have an ATC table's two columns.
_TABLES = {
    "ccs-icd10cm": ccs.LAYOUT,
    "phecode-definitions": phecode.DEFINITIONS,
    "phecode-map": phecode.MAP,
    LINKS: links.LAYOUT,
    "atc": atc.LAYOUT,
    ANNOTATIONS: annotations.LAYOUT,
}
_MATCHERS: dict[str, Callable[[InputFile], bool]] = {
    "icd10cm-order": icd_order.matches,
    "icd10cm-tabular": icd_tabular.matches,
    **{name: layout.matches for name, layout in _TABLES.items()},
}
_VOCABULARY_READERS: dict[str, Callable[[InputFile], Reading]] = {
    "ccs-icd10cm": ccs.read,
    "icd10cm-order": icd_order.read,
    "icd10cm-tabular": icd_tabular.read,
    "phecode-definitions": phecode.read_definitions,
    "phecode-map": phecode.read_map,
    "atc": atc.read,
}


@dataclass
class Inputs:
    """The readings of one load, each with its format, and the files in folders that gave none."""

    readings: list[tuple[str, Reading]] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)


def read_inputs(
    paths: Sequence[Path | str],
    *,
    format_name: str | None = None,
    system: str | None = None,
    notes: Corpus | None = None,
) -> Inputs:
    """Read and check every file. `system` is for link tables and annotations that do not say."""
    if format_name is not None and format_name not in _MATCHERS:
        raise KgError(f"There is no format {format_name!r}. Choose from {', '.join(_MATCHERS)}.")
    inputs = Inputs()
    files = list(_recognised(paths, format_name, notes is not None, inputs.passed_over))
    annotated = [file for kind, file in files if kind == ANNOTATIONS]
    if notes and not annotated:
        raise KgError("--corpus needs a table with a note_id and a code column, and got none.")
    if not files:
        raise KgError(
            f"Nothing in {', '.join(map(str, paths))} is a vocabulary or a link table that kg "
            "reads. For annotated notes, give --corpus NAME."
        )
    with progress("Reading files", len(files)) as advance:
        for kind, file in files:
            if kind != ANNOTATIONS:
                inputs.readings.append((kind, _read(kind, file, system)))
                advance(1)
        if notes:
            inputs.readings.append((ANNOTATIONS, corpus.read(annotated, notes, system)))
            advance(len(annotated))
    return inputs


def _read(kind: str, file: InputFile, system: str | None) -> Reading:
    reading = links.read(file, system) if kind == LINKS else _VOCABULARY_READERS[kind](file)
    if reading.statements.concepts.is_empty() and reading.statements.edges.is_empty():
        reasons = "; ".join(f"{item.reason} ({item.examples[0]})" for item in reading.unused)
        problem = f"nothing in it can be used: {reasons or 'it has no codes'}. Check the file."
        raise InputError(file.path, None, problem)
    return reading


def _recognised(
    paths: Sequence[Path | str], forced: str | None, with_notes: bool, passed_over: dict[str, str]
) -> Iterator[tuple[str, InputFile]]:
    """A file that the user named must be read. One that only lies in a folder need not be."""
    for path, named in _files(paths).items():
        file = InputFile(path)
        kind = forced or next((name for name, matches in _MATCHERS.items() if matches(file)), None)
        if kind and _has_patient_rows(kind, file):
            cause = "its rows are about patients, which must not enter the graph"
            remedy = "Load a table without patient, visit or note ids."
        elif kind == ANNOTATIONS and not with_notes:
            cause, remedy = "it holds annotated notes", "Give --corpus NAME to count them."
        elif kind:
            yield kind, file
            continue
        elif path.stat().st_size == 0:
            cause, remedy = "it is empty", "Download or save it again."
        else:
            cause, remedy = "it is in no format that kg reads", _near_misses(file)
        if named:
            raise InputError(path, None, f"{cause}. {remedy}")
        passed_over[str(path)] = cause


def _has_patient_rows(kind: str, file: InputFile) -> bool:
    """A table of prescriptions can have the columns of a link table, and is none."""
    if kind not in _TABLES or _TABLES[kind].private:
        return False
    return not annotations.IDENTIFYING.isdisjoint(map(fold, _TABLES[kind].header(file).cells))


def _near_misses(file: InputFile) -> str:
    """The table formats that the file would have with one more column."""
    lacking = {name: layout.header(file).missing for name, layout in _TABLES.items()}
    hints = [
        f"For {name} it needs a column {m[0]!r}." for name, m in lacking.items() if len(m) == 1
    ]
    return " ".join(hints) or f"The formats are {', '.join(_MATCHERS)}, plain or gzipped."


def _files(paths: Sequence[Path | str]) -> dict[Path, bool]:
    """Each file, and whether the user named it."""
    files: dict[Path, bool] = {}
    for path in (Path(given).expanduser() for given in paths):
        if path.is_dir():
            for inner in sorted(path.rglob("*")):
                hidden = any(part.startswith(".") for part in inner.relative_to(path).parts)
                if inner.is_file() and not hidden:
                    files.setdefault(inner, False)
        elif path.is_file():
            files[path] = True
        else:
            raise InputError(path, None, "there is no such file or folder. Check the path.")
    return files
