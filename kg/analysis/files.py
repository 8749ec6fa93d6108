"""Names a study's files. This is quick to import, so that a taken place is refused early."""

from dataclasses import dataclass
from pathlib import Path

from kg.common.output import check_free


@dataclass(frozen=True)
class Destination:
    page: Path
    tables: Path

    @classmethod
    def of(cls, out: Path) -> "Destination":
        """Name the files for `out`, a folder or an .html file, and refuse any that exists."""
        out = out.expanduser()
        if out.suffix.lower() == ".html":
            found = cls(out, out.with_name(f"{out.stem}-tables"))
        else:
            found = cls(out / "report.html", out / "tables")
        check_free(found.page, found.tables)
        return found
