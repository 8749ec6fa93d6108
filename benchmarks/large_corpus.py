"""Time and memory of `kg load`, `kg suggest` and `kg analyze` on generated notes.

    python benchmarks/large_corpus.py [NOTES]

First at the paper's size, and then at that of MIMIC-IV-Note, which needs 6 GB of disk. Times are
read literally, so that both strata have notes.
"""

import sys
import tempfile
from pathlib import Path

from generated_notes import CONCEPTS_PER_NOTE, write
from large_release import concept_id
from scratch import measure, print_table, scratch_graph, wipe

PAPER = 204, 6_500
OPTIONS = "--corpus", "generated", "--system", "SNOMED", "--literal-times"


def run(folder: Path, notes: int, vocabulary: int) -> tuple[object, ...]:
    inputs, out, costs = folder / "inputs", folder / "report", []

    def timed(*arguments: object) -> dict:
        seconds, (_, _, both), result = measure(*arguments)
        costs.append(f"{seconds:.0f} s, {both:.1f} GB")
        return result

    inputs.mkdir()
    write(inputs, notes, vocabulary)
    report = timed("load", inputs, *OPTIONS)
    if report["corpus"]["notes"]["all"] != notes:
        sys.exit(f"Expected {notes:,} notes, and got {report['corpus']}.")
    study = timed("analyze", inputs, *OPTIONS, "--out", out)
    page, whole = (sum(p.stat().st_size for p in out.rglob(kind)) for kind in ("*.html", "*.*"))
    timed("suggest", *map(concept_id, range(CONCEPTS_PER_NOTE)), *OPTIONS[:2])
    measure("load", inputs / "names.csv", *OPTIONS[2:4])  # must still work beside all those edges
    return notes, study["pairs"]["all"], *costs, f"{page / 1e6:.1f} MB, {whole / 1e6:.2g} MB"


def main() -> None:
    largest, rows = int(sys.argv[1]) if sys.argv[1:] else 330_000, []
    with scratch_graph() as graph:
        for notes, vocabulary in (PAPER, (largest, 20_000)):
            wipe(graph)
            with tempfile.TemporaryDirectory() as folder:
                rows.append(run(Path(folder), notes, vocabulary))
    commands = "`kg load`", "`kg analyze`", "`kg suggest`"
    print_table(("Notes", "Pairs", *commands, "The report, and with its tables"), rows)


if __name__ == "__main__":
    main()
