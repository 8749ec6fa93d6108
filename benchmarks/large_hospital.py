"""Time and memory of `kg evaluate patients`, with all tasks and methods, on generated tables.

    python benchmarks/large_hospital.py [SCALE]

A SCALE of 1 is the size of MIMIC-IV v3.1. The figures of the methods mean nothing.
"""

import sys
import tempfile
from pathlib import Path
from typing import get_args

from generated_hospital import DRUG_MAP, write
from scratch import measure, scratch_graph, timed

from hcoe.patients.plan import TaskName


def main() -> None:
    with tempfile.TemporaryDirectory() as name, scratch_graph():
        folder = Path(name)
        write(folder, float(sys.argv[1]) if sys.argv[1:] else 1)
        measure("load", folder / "vocabularies")
        options = "--drug-map", folder / DRUG_MAP, "--out", folder / "report"
        result = timed("evaluate", "patients", folder / "hosp", *options)
    rows = {kind: found["rows"]["all"] for kind, found in result["coverage"].items()}
    print(f"  {result['cohort']['visits']:,} visits; rows: {rows}")
    for task in get_args(TaskName):
        if result[task]["unavailable"]:
            sys.exit(f"{task}: {result[task]['unavailable']}")
        print(f"  {task}: {result[task]['counts']['all']}")
        for method, figures in result[task]["results"].items():
            values = {key: round(x["value"], 1) for key, x in figures.items() if "value" in x}
            print(f"    {method}: {values}")


if __name__ == "__main__":
    main()
