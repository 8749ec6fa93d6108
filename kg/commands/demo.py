"""kg demo."""

from typing import Annotated

import typer

from kg.commands.db import print_browser
from kg.commands.graph import CommandGraph
from kg.commands.load import print_report
from kg.commands.output import say, show, with_flags


def demo(
    full: Annotated[bool, typer.Option("--full", help="All of ICD-10-CM, not a part.")] = False,
) -> None:
    """Load, train and query a small graph, from start to finish."""
    from kg.api.load_report import LoadReport
    from kg.demo.steps import example, load_demo, train_demo

    with CommandGraph() as graph:
        connection = graph.connection
        if report := load_demo(connection, full):
            print_report(LoadReport(**vars(report)))
            train_demo(connection)
        else:
            say(
                "This graph holds your own data, so the demo leaves it as it is and adds no "
                "sample. For the whole demo, set KG_HOME to a new folder and unset NEO4J_URI."
            )
        if concept := example(connection):
            show(with_flags(graph.explain(concept.id).parts()))
        else:
            say("It has no vectors yet: run `kg train`, then `kg related CODE`.")
        say("")
        if connection.address.browser:
            print_browser(connection.address.browser)
        else:
            say(f"To see the graph, connect Neo4j Browser to {connection.address.uri}")
