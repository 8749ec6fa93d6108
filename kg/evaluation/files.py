"""A benchmark's two files: its JSON, and one self-contained HTML page."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kg.common.home import home
from kg.common.output import check_free, replacing, together


@dataclass(frozen=True)
class ReportFiles:
    page: Path
    data: Path

    @classmethod
    def of(cls, out: Path | None, name: str) -> "ReportFiles":
        """`out` is one of the files, or else their folder. Neither may be there yet."""
        out = out or home() / "reports" / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}.html"
        stem = out if out.suffix.lower() in (".html", ".json") else out / f"{name}.html"
        found = cls(stem.with_suffix(".html"), stem.with_suffix(".json"))
        check_free(found.page, found.data)
        return found

    def write(self, result: dict[str, Any], page: str) -> None:
        texts = {self.data: json.dumps(result, indent=2) + "\n", self.page: page}
        with together(*texts):
            for path, text in texts.items():
                with replacing(path) as file:
                    file.write(text.encode())
