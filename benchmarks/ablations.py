"""The paper's ablations and three baselines. Arguments go to the command."""

from relations import PAPERS, cell, evaluated
from scratch import print_table

TESTS = (*PAPERS, "same_depth_icd", "same_depth_atc")
HEADERS = "ICD to ICD", "ATC to ATC", "ICD to ATC", "PheCode", "Same-depth ICD", "Same-depth ATC"


def main() -> None:
    baselines = [word for name in ("poincare", "cones", "rotate") for word in ("--baseline", name)]
    result = evaluated("benchmark", "--recipe", "paper", "--ablations", *baselines)
    trained = [name for name, method in result["methods"].items() if "seconds" in method]
    rows = [(name, *(cell(result["tests"][key], name) for key in TESTS)) for name in trained]
    print_table(("F1", *HEADERS), rows)


if __name__ == "__main__":
    main()
