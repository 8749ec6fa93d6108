"""Where a study's report and tables go. This is quick to import, to refuse a place early."""

from dataclasses import dataclass
from pathlib import Path

from kg.common.output import check_free


@dataclass(frozen=True)
class Destination:
    page: Path
    tables: Path

    @classmethod
    def of(cls, out: Path) -> "Destination":
        """`out` is a folder, or an .html file. Nothing of an earlier study may be there."""
        out = out.expanduser()
        if out.suffix.lower() == ".html":
            found = cls(out, out.with_name(f"{out.stem}-tables"))
        else:
            found = cls(out / "report.html", out / "tables")
        check_free(found.page, found.tables)
        return found
