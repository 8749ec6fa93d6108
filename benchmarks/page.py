"""Rewrites the figures of docs/benchmarks.md.

    python benchmarks/page.py DATA [SECTION...]

Each figure of the page stands between the comments `bench: SECTION` and `end`, and is what
benchmarks/SECTION.py prints. DATA is the folder of real files that graphs.py lists.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
BLOCK = re.compile(r"(<!-- bench: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_figures(page: str, section: str, figures: str) -> str:
    def replaced(block: re.Match) -> str:
        return f"{block[1]}\n{figures.strip()}\n\n{block[3]}" if block[2] == section else block[0]

    return BLOCK.sub(replaced, page)


def main(data: str = "", *only: str) -> None:
    sections = [block[2] for block in BLOCK.finditer(PAGE.read_text(encoding="utf-8"))]
    if not data or not Path(data).is_dir():
        sys.exit(
            "Give the folder of real files: make bench DATA=FOLDER. docs/benchmarks.md lists them."
        )
    if unknown := sorted(set(only) - set(sections)):
        sys.exit(f"There is no section {unknown[0]}. Choose from {', '.join(sections)}.")
    environment, failed = os.environ | {"KG_BENCH_DATA": str(Path(data).resolve())}, []
    for section in only or sections:
        print(f"Measuring {section}", file=sys.stderr, flush=True)
        command = [sys.executable, HERE / f"{section}.py"]
        result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8")
        if result.returncode:
            failed.append(section)
        else:
            page = with_figures(PAGE.read_text(encoding="utf-8"), section, result.stdout)
            PAGE.write_text(page, encoding="utf-8")
    if failed:
        sys.exit(f"These failed, and keep their earlier figures: {', '.join(failed)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
