"""Puts kg's style, guide and tidying into Neo4j Browser."""

import zipfile
from importlib.resources import files
from pathlib import Path

from hcoe.common.atomic import atomic
from kg.common.cypher import STYLE
from kg.server.guide import editable_picture, guide

_INDEX = "browser/index.html"
_ADDED = (
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<link rel="stylesheet" href="kg/tidy.css"><script src="kg/tidy.js"></script>'
)


def with_own_browser(folder: Path, jars: list[Path]) -> list[Path]:
    """Unpack the Browser's jar in `folder`, add kg's files, and return the new class path.

    The server serves only the first `browser` resource on the path, so a second would not do.
    """
    (jar,) = (path for path in jars if path.name.startswith("neo4j-browser-"))
    if not (unpacked := folder / jar.stem).exists():
        with atomic(unpacked) as partial, zipfile.ZipFile(jar) as archive:
            archive.extractall(partial)
    own = unpacked / "browser" / "kg"
    own.mkdir(exist_ok=True)
    for name in (STYLE, "browser/tidy.css", "browser/tidy.js"):
        (own / Path(name).name).write_bytes(files("kg.cypher").joinpath(name).read_bytes())
    (own / "picture.cypher").write_text(editable_picture(), encoding="utf-8")
    index = zipfile.Path(jar, _INDEX).read_text(encoding="utf-8")
    (unpacked / _INDEX).write_text(index.replace("</body>", f"{_ADDED}</body>"), encoding="utf-8")
    (own / "guide.html").write_text(guide(), encoding="utf-8")
    # Last, since Java can share no classes that come after a folder.
    return [*(path for path in jars if path != jar), unpacked]
