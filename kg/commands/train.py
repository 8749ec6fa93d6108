"""kg train, kg runs and kg publish."""

from dataclasses import asdict
from typing import Annotated

import typer

from hcoe.common.settings import Pooling, Sides, Vector
from hcoe.encoders.aliases import ENCODER_ALIASES
from hcoe.settings import RecipeName, recipe_settings
from kg.commands.output import JsonOption, print_json, print_table, say
from kg.common.run_record import DEMO_RUN, list_runs, read_record
from kg.errors import KgError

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
    recipe: Annotated[RecipeName, typer.Option(help="Ours on MiniLM, or the paper's.")] = "default",
    encoder: Annotated[
        str | None, typer.Option(help=f"A hub name, a folder, or {', '.join(ENCODER_ALIASES)}.")
    ] = None,
    pooling: PoolingOption = None,
    system: SystemsOption = None,
    under: UnderOption = None,
    name: Annotated[str | None, typer.Option(help="The run's name.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same vectors.")] = 0,
    epochs: Annotated[int | None, typer.Option(help="[default: 40; paper: up to 20]")] = None,
    dimension: Annotated[int | None, typer.Option(help="8 to 1024. [default: 256]")] = None,
    serve: Annotated[
        Vector | None, typer.Option(help="The vectors to publish. [default: node; paper: path]")
    ] = None,
    sides: Annotated[Sides, typer.Option(help="Which of the paper's two losses.")] = "both",
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Export the graph, train embeddings, save the run and publish it."""
    from kg.runs import publish as publishing
    from kg.runs import train as training
    from kg.store.connection import connect

    if name == DEMO_RUN:
        raise KgError(f"The name {DEMO_RUN} is kept for `kg demo`. Give another --name.")
    settings = recipe_settings(
        recipe,
        encoder=encoder,
        pooling=pooling,
        epochs=epochs,
        seed=seed,
        dimension=dimension,
        serve=serve,
        sides=sides,
    )
    with connect() as graph:
        run = training.train(
            graph, settings, name=name, systems=system or (), under=under or (), device=device
        )
        published = publishing.publish(graph, run, device)
    if as_json:
        print_json(asdict(run.record))
        return
    metrics = run.record.metrics
    say(f"Trained and published {run.record.name}: {published:,} concepts have a vector.", "bold")
    if metrics.get("best_epoch"):
        say(
            f"Best epoch: {metrics['best_epoch']} of {len(metrics['validation_loss'])}, with a "
            f"loss of {metrics['loss']:.3f} on held-out edges."
        )
    if settings.serve == "path":
        say(f"Path vectors clamped at the rim: {metrics['clamped_share']:.1%}.")
    if metrics["nameless"]:
        say(f"{metrics['nameless']:,} concepts have no name, and so no vector.")


def runs(as_json: JsonOption = False) -> None:
    """List the saved runs."""
    from kg.store.connection import connect
    from kg.store.state import read_state

    records = list_runs()
    served = None
    if records:
        with connect() as graph:
            served = (read_state(graph).run or {}).get("name")
    if as_json:
        print_json([asdict(record) | {"served": record.name == served} for record in records])
    elif records:
        rows = (
            (
                record.name,
                "yes" if record.name == served else "",
                record.settings.recipe,
                record.settings.encoder,
                record.metrics["concepts"],
                record.settings.serve,
            )
            for record in records
        )
        print_table("", ("Run", "Served", "Recipe", "Encoder", "Concepts", "Vectors"), rows)
    else:
        say("There are no runs. `kg train` makes one.")


def publish(
    run: Annotated[str, typer.Argument(help="A name from `kg runs`.")], device: DeviceOption = "cpu"
) -> None:
    """Serve a run, embedding any concepts loaded since."""
    read_record(run)  # a mistyped name fails before torch is imported

    from kg.runs import publish as publishing
    from kg.runs.run import Run
    from kg.store.connection import connect

    with connect() as graph:
        published = publishing.publish(graph, Run.open(run), device)
    say(f"Published {run}: {published:,} concepts have a vector.", "bold")
