"""The paper's ablations, three baselines and three dimensions. Arguments go to the command."""

from relations import PAPERS, cell, evaluated
from scratch import print_table

TESTS = (*PAPERS, "same_depth_icd", "same_depth_atc")
HEADERS = "ICD to ICD", "ATC to ATC", "ICD to ATC", "PheCode", "Same-depth ICD", "Same-depth ATC"
DIMENSIONS = {128: ", 128-d", 256: "", 768: ", 768-d"}


def main() -> None:
    baselines = [word for name in ("poincare", "cones", "rotate") for word in ("--baseline", name)]
    result = evaluated("benchmark", "--recipe", "paper", "--ablations", *baselines)
    trained = [name for name, method in result["methods"].items() if "seconds" in method]
    rows = [(name, *(cell(result["tests"][key], name) for key in TESTS)) for name in trained]
    print_table(("F1", *HEADERS), rows)

    sizes = [word for size in DIMENSIONS for word in ("--dimension", size)]
    test = evaluated("benchmark", "--system", "ATC", *sizes)["tests"]["placement_atc_class"]
    rows = [
        (recipe, *(cell(test, recipe + suffix, "hits_at_1") for suffix in DIMENSIONS.values()))
        for recipe in ("default", "paper")
    ]
    print_table(
        ("ATC level 4 with `--system ATC`, Hits@1", *(f"{n} dimensions" for n in DIMENSIONS)), rows
    )


if __name__ == "__main__":
    main()
