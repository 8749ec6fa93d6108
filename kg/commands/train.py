"""kg train, kg runs and kg publish."""

from dataclasses import asdict
from typing import Annotated

import typer

from hcoe.common.settings import GeometryName, Pooling, Precision, Sides, Vector
from hcoe.encoders.aliases import ENCODER_ALIASES
from hcoe.recipes.losses import LOSSES
from hcoe.settings import RecipeName
from kg.commands.graph import CommandGraph, arguments
from kg.commands.output import JsonOption, print_json, print_table, say, show

DeviceOption = Annotated[str, typer.Option(help="Where to compute: cpu, cuda, cuda:1.")]
PoolingOption = Annotated[Pooling | None, typer.Option(help="In place of the usual one.")]
SystemsOption = Annotated[
    list[str] | None, typer.Option(metavar="SYSTEM", help="Only this system. May be repeated.")
]
UnderOption = Annotated[
    list[str] | None,
    typer.Option(metavar="CODE", help="Only this code's subtree. May be repeated."),
]


def train(
    context: typer.Context,
    recipe: Annotated[RecipeName, typer.Option(help="Ours on MiniLM, or the paper's.")] = "default",
    encoder: Annotated[
        str | None, typer.Option(help=f"A hub name, a folder, or {', '.join(ENCODER_ALIASES)}.")
    ] = None,
    pooling: PoolingOption = None,
    precision: Annotated[
        Precision | None, typer.Option(help="The encoder's. [default: int8; paper: float32]")
    ] = None,
    system: SystemsOption = None,
    under: UnderOption = None,
    name: Annotated[str | None, typer.Option(help="The run's name.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same vectors.")] = 0,
    epochs: Annotated[
        int | None, typer.Option(help="How long to train. [default: 40; paper: up to 20]")
    ] = None,
    dimension: Annotated[int | None, typer.Option(help="8 to 1024. [default: 256]")] = None,
    geometry: Annotated[
        GeometryName | None, typer.Option(help="Euclidean needs --no-publish. [default: poincare]")
    ] = None,
    curvature: Annotated[
        float | None, typer.Option(help="Of the ball. [default: 1 / dimension]")
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help="Of the dense layers. [default: 0.003; paper: 0.0001]")
    ] = None,
    loss: Annotated[
        str | None, typer.Option(help=f"In place of the recipe's own: {' or '.join(LOSSES)}.")
    ] = None,
    serve: Annotated[
        Vector | None, typer.Option(help="The vectors to publish. [default: node; paper: path]")
    ] = None,
    sides: Annotated[Sides, typer.Option(help="Which of the paper's two losses.")] = "both",
    publish: Annotated[bool, typer.Option(help="Serve the run.")] = True,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Export the graph, train embeddings, save the run and publish it."""
    with CommandGraph() as graph:
        trained = graph.train(**arguments(context))
    print_json(asdict(trained.record)) if as_json else show(trained.parts())


def runs(as_json: JsonOption = False) -> None:
    """List the saved runs."""
    with CommandGraph() as graph:
        rows = graph.runs()
    if as_json:
        print_json([row["record"] | {"served": row["served"]} for row in rows])
    elif rows:
        cells = (
            (r["name"], "yes" * r["served"], r["recipe"], r["encoder"], r["concepts"], r["serve"])
            for r in rows
        )
        print_table("", ("Run", "Served", "Recipe", "Encoder", "Concepts", "Vectors"), cells)
    else:
        say("There are no runs. `kg train` makes one.")


def publish(
    run: Annotated[str, typer.Argument(help="A name from `kg runs`.")], device: DeviceOption = "cpu"
) -> None:
    """Serve a run, embedding any concepts loaded since."""
    with CommandGraph() as graph:
        published = graph.publish(run, device)
    say(f"Published {run}: {published:,} concepts have a vector.", "bold")
