"""Times every command, facade method and shipped query, on the demo and the everything graph.

The part `making` builds the everything graph afresh. Without it, the one in build/bench is used.
"""

import argparse
import pkgutil
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from importlib import import_module
from pathlib import Path

from graphs import KEPT, make
from scratch import home_at, print_table, run_kg
from timing.rows import PARTS, SEQUENCES, Row
from timing.setting import Setting
from timing.tables import Times, print_times

import kg
from kg.server.local import LocalServer

GRAPHS = "demo", "everything"


def chosen() -> tuple[list[str], dict[str, list[Row]]]:
    """Read the command line, and return the graphs and the rows of each part."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", choices=GRAPHS)
    parser.add_argument("--part", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--quick", action="store_true", help="no part or row that is timed once")
    parser.add_argument("--only", metavar="TEXT", nargs="+", help="rows with one of these texts")
    given = parser.parse_args()

    def rows_of(part: str) -> list[Row]:
        rows = [row for row in PARTS[part] if any(text in row.text for text in given.only or [""])]
        if part not in SEQUENCES:
            return [row for row in rows if not (given.quick and row.once)]
        unasked = part == "making" and given.only and given.part is PARTS
        return PARTS[part] if rows and not given.quick and not unasked else []

    parts = {part: rows for part in PARTS if part in given.part and (rows := rows_of(part))}
    if not parts:
        parser.error("no row is left")
    return [given.graph] if given.graph else list(GRAPHS), parts


def time_graph(setting: Setting, parts: dict[str, list[Row]], times: Times) -> tuple:
    """Add the rows' timings to `times`, and return the graph's name and size."""
    name = setting.name

    def time(rows: list[Row]) -> None:
        for row in rows:
            if row.graph in (None, name):
                timing = times[row][name] = setting.time(row)
                print(f"  {name}: {row.text}: {timing.seconds:.3f} s", file=sys.stderr)

    if "making" in parts:
        time(parts["making"])
    elif name == "demo":
        run_kg(["demo"])
    else:
        make(setting.graph.connection, name, "default")
    status = setting.graph.status()
    with closing(setting):
        time([row for part, rows in parts.items() if part != "making" for row in rows])
    return name, len(status.sources), status.systems["concepts"].sum(), sum(status.edges.values())


def main() -> None:
    graphs, parts = chosen()
    if any(row.once and row.kind == "method" for rows in parts.values() for row in rows):
        for module in pkgutil.walk_packages(kg.__path__, "kg."):  # they have no second, warm call
            import_module(module.name)
    times, sizes = defaultdict(dict), []
    for name in graphs:
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder, "home") if name == "demo" else KEPT / name
            if "making" in parts and home.exists():
                LocalServer(home.resolve() / "neo4j").stop()
                shutil.rmtree(home)
            with home_at(home):
                sizes.append(time_graph(Setting(name, Path(folder)), parts, times))
    print_table(("Graph", "Sources", "Concepts", "Edges"), sizes)
    print_times(times, graphs)


if __name__ == "__main__":
    main()
