"""Time and memory of `kg load --dry-run` on a generated Athena download.

    python benchmarks/large_athena.py

Of its 6 million concepts one in six is of SNOMED CT, and the rest of vocabularies that kg leaves.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from large_release import concept_id
from scratch import KG

CONCEPTS, SNOMED = 6_000_000, 1_000_000
DATES = "19700101\t20991231\t"


def generate(folder: Path) -> None:
    with (folder / "CONCEPT.csv").open("w") as file:
        columns = "concept_id concept_name domain_id vocabulary_id concept_class_id concept_code"
        print(
            *columns.split(),
            "valid_start_date\tvalid_end_date\tinvalid_reason",
            sep="\t",
            file=file,
        )
        for key in range(CONCEPTS):
            vocabulary, code = ("SNOMED", concept_id(key)) if key < SNOMED else ("NDC", key)
            name = f"A generated concept with a name of the usual length, number {key}"
            file.write(f"{key}\t{name}\tCondition\t{vocabulary}\tFinding\t{code}\t{DATES}\n")
    with (folder / "CONCEPT_RELATIONSHIP.csv").open("w") as file:
        columns = "concept_id_1 concept_id_2 relationship_id valid_start_date valid_end_date"
        print(*columns.split(), "invalid_reason", sep="\t", file=file)
        for key in range(1, CONCEPTS):
            rows = [(key, key, "Maps to"), (key, key, "Mapped from")]
            for parent in (key // 2, key // 3):
                rows += [(key, parent, "Is a"), (parent, key, "Subsumes")]
            file.writelines(f"{start}\t{end}\t{kind}\t{DATES}\n" for start, end, kind in rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder))
        size = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e9
        started = time.perf_counter()
        subprocess.run([*KG, "load", folder, "--dry-run"], stdout=sys.stderr, check=True)
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print(
        f"Of {CONCEPTS:,} concepts in {size:.1f} GB of files, it keeps {SNOMED:,} in "
        f"{seconds:.0f} s and {peak:.1f} GB."
    )


if __name__ == "__main__":
    main()
