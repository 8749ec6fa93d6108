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
from scratch import scratch_graph, timed, wipe

PAPER = 204, 6_500
OPTIONS = "--corpus", "generated", "--system", "SNOMED", "--literal-times"


def run(folder: Path, notes: int, vocabulary: int) -> None:
    inputs, out = folder / "inputs", folder / "report"
    inputs.mkdir()
    write(inputs, notes, vocabulary)
    size = sum(path.stat().st_size for path in inputs.iterdir())
    print(f"{notes:,} notes of {CONCEPTS_PER_NOTE} concepts, in {size / 1e6:,.0f} MB of files")
    report = timed("load", inputs, *OPTIONS)
    if report["corpus"]["notes"]["all"] != notes:
        sys.exit(f"Expected {notes:,} notes, and got {report['corpus']}.")
    print(f"  {report['edges']['CO_OCCURS_WITH']['total']:,} edges; {report['corpus']['notes']}")
    study = timed("analyze", inputs, *OPTIONS, "--out", out)
    page, whole = (sum(p.stat().st_size for p in out.rglob(kind)) for kind in ("*.html", "*.*"))
    print(
        f"  {study['pairs']['all']:,} pairs of {study['concepts']:,} concepts: a page of "
        f"{page / 1e6:.1f} MB, and {whole / 1e6:.1f} MB with its tables"
    )
    timed("suggest", *map(concept_id, range(CONCEPTS_PER_NOTE)), *OPTIONS[:2])
    timed("load", inputs / "names.csv", *OPTIONS[2:4])


def main() -> None:
    largest = int(sys.argv[1]) if sys.argv[1:] else 330_000
    with scratch_graph() as graph:
        for notes, vocabulary in (PAPER, (largest, 20_000)):
            wipe(graph)
            with tempfile.TemporaryDirectory() as folder:
                run(Path(folder), notes, vocabulary)


if __name__ == "__main__":
    main()
