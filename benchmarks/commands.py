"""Time and memory of the everyday commands. It makes the benchmark graph and its runs afresh."""

import shutil
from functools import partial

from graphs import GRAPHS, KEPT, RECIPES, files
from scratch import graph_in, measure, print_table, scratch_graph

from hcoe.data.names import Names
from hcoe.encoders.aliases import ENCODER_ALIASES
from hcoe.encoders.encoder import Encoder
from kg.common.run_record import run_folder
from kg.export.pyg import to_pyg
from kg.runs.embedding import encode_names


def main() -> None:
    rows, sizes = [], []

    def time(title: str, graph: str, *arguments: object) -> dict:
        seconds, (own, _, _), result = measure(*arguments)
        if "metrics" in result:
            size = sum(path.stat().st_size for path in run_folder(result["name"]).iterdir())
            title += (
                f": {result['metrics']['seconds']:.0f} s of training, a run of {size / 1e6:.0f} MB"
            )
        rows.append((title, graph, round(seconds), f"{own:.1f}"))
        return result

    def load(name: str) -> None:
        report = time("`kg load` into an empty graph", name, "load", *files(*GRAPHS[name]))
        time("The same again, which changes nothing", name, "load", *files(*GRAPHS[name]))
        totals = (
            sum(kind["total"] for kind in report[part].values()) for part in ("concepts", "edges")
        )
        sizes.append((name, len(report["sources"]), *totals))

    with scratch_graph():
        time("`kg demo`", "", "demo")
    with scratch_graph():
        load("everything")
    shutil.rmtree(KEPT / "benchmark", ignore_errors=True)
    with graph_in(KEPT / "benchmark") as graph:
        load("benchmark")
        Names.of(to_pyg(graph), partial(encode_names, Encoder(ENCODER_ALIASES["minilm"], "mean")))
        for recipe in ("paper", "default"):
            command = "train", *RECIPES[recipe]
            time(f"`kg {' '.join(command)}`", "benchmark", *command, "--name", recipe)
        time("`kg search`, which is mostly importing torch", "benchmark", "search", "heart attack")
    print_table(("Graph", "Sources", "Concepts", "Edges"), sizes)
    print_table(("Command", "Graph", "Seconds", "GB"), rows)


if __name__ == "__main__":
    main()
