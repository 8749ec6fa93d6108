"""Times every command, facade method and shipped query, on the demo and the everything graph.

The part `making` builds the everything graph afresh. Without it, the one in build/bench is used.
"""

import argparse
import pkgutil
import shutil
import sys
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from graphs import KEPT, make
from scratch import home_at, print_table, run_kg
from timing.rows import PARTS, Row
from timing.setting import Setting
from timing.tables import Times, print_times

import kg
from kg.server.local import LocalServer

GRAPHS = "demo", "everything"


def chosen_rows() -> tuple[list[str], dict[str, list[Row]]]:
    """Read the command line, and return the graphs and the rows of each part."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", choices=GRAPHS)
    parser.add_argument("--part", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--quick", action="store_true", help="no rows that are timed only once")
    parser.add_argument("--only", metavar="TEXT", nargs="+", help="rows with one of these texts")
    given = parser.parse_args()

    def wanted(part: str, row: Row) -> bool:
        named = not given.only or (part != "making" and any(t in row.text for t in given.only))
        return named and part in (given.part or PARTS) and not (given.quick and row.once)

    rows = {part: [row for row in PARTS[part] if wanted(part, row)] for part in PARTS}
    return [given.graph] if given.graph else list(GRAPHS), rows


def time_graph(setting: Setting, rows: dict[str, list[Row]], times: Times) -> tuple[object, ...]:
    """Add the rows' timings to `times`, and return the graph's name and size."""
    timers = {"queries": setting.query, "methods": setting.method, "commands": setting.command}

    def time(part: str, changes: bool) -> None:
        for row in rows[part]:
            if row.changes == changes and row.graph in (None, setting.name):
                timing = times[row][setting.name] = timers.get(part, setting.command)(row)
                print(f"  {setting.name}: {row.text}: {timing.seconds:.3f} s", file=sys.stderr)

    if rows["making"]:
        time("making", changes=True)
    elif setting.name == "demo":
        run_kg(["demo"])
    else:
        make(setting.graph.connection, setting.name, "default")
    status = setting.graph.status()
    with setting.asked():
        for part in timers:
            time(part, changes=False)
    for part in timers:
        time(part, changes=True)
    setting.graph.close()
    concepts, edges = status.systems["concepts"].sum(), sum(status.edges.values())
    return setting.name, len(status.sources), concepts, edges


def main() -> None:
    graphs, rows = chosen_rows()
    if any(row.once for row in rows["methods"]):  # which have no second, warm call
        for module in pkgutil.walk_packages(kg.__path__, "kg."):
            import_module(module.name)
    times, sizes = defaultdict(dict), []
    for name in graphs:
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder, "home") if name == "demo" else KEPT / name
            if rows["making"] and home.exists():
                LocalServer(home.resolve() / "neo4j").stop()
                shutil.rmtree(home)
            with home_at(home):
                sizes.append(time_graph(Setting(name, Path(folder)), rows, times))
    print_table(("Graph", "Sources", "Concepts", "Edges"), sizes)
    print_times(times, graphs)


if __name__ == "__main__":
    main()
