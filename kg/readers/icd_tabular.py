"""CDC's ICD-10-CM tabular list, in XML."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kg.codes import concept_id, official_code
from kg.errors import InputError
from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile, tidy
from kg.readers.table import malformed
from kg.statements import Authority

# The list says this in prose only: a death has no subsequent encounter and no sequela.
_NOT_A_CODE = re.compile(r"S06\...[78][DS]")
_LENGTH_BEFORE_SEVENTH = len("T07.XXX")


def matches(file: InputFile) -> bool:
    return any("<ICD10CM.tabular" in line for line in file.head)


def read(file: InputFile) -> Reading:
    try:
        with file.open() as stream:
            root = ElementTree.parse(stream).getroot()
    except ElementTree.ParseError as error:
        problem = f"the XML is damaged ({error}). Use the file as it was published."
        raise InputError(file.path, error.position[0], problem) from error
    found = Collector(file.path, file.label)
    for category in root.iterfind("chapter/section/diag"):
        for written, name in _codes(category, []):
            code = official_code("ICD10CM", written)
            if code is None:
                raise InputError(file.path, None, malformed("ICD10CM", written))
            found.concept(None, concept_id("ICD10CM", code), name, Authority.OFFICIAL)
    return found.finish(lists="ICD10CM")


def _codes(diag: Element, extensions: list[Element]) -> Iterator[tuple[str, str]]:
    """The codes and names from `diag` down. A leaf takes the nearest 7th characters above it."""
    code, name = _text(diag.find("name")).upper(), _text(diag.find("desc"))
    yield code, name
    extensions = diag.findall("sevenChrDef/extension") or extensions
    children = diag.findall("diag")
    for child in children:
        yield from _codes(child, extensions)
    stem = f"{code[:3]}.{code[3:].lstrip('.')}".ljust(_LENGTH_BEFORE_SEVENTH, "X")
    if not children and len(stem) == _LENGTH_BEFORE_SEVENTH:
        for extension in extensions:
            extended = stem + extension.get("char", "?")
            if not _NOT_A_CODE.fullmatch(extended):
                yield extended, f"{name}, {_text(extension)}"


def _text(element: Element | None) -> str:
    return "" if element is None else tidy("".join(element.itertext()))
