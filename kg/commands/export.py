"""kg export graph and kg export vectors."""

from pathlib import Path
from typing import Annotated

import typer

from kg.commands.consent import YesOption, confirm_replacing
from kg.commands.graph import CommandGraph
from kg.commands.output import say
from kg.common.output import check_suffix, replacing

app = typer.Typer(help="Write the graph or its vectors to a file.", no_args_is_help=True)

FileArgument = Annotated[Path, typer.Argument(help="The file to write.")]


@app.command()
def graph(
    path: FileArgument,
    typed: Annotated[bool, typer.Option("--typed", help="A node type for each system.")] = False,
    yes: YesOption = False,
) -> None:
    """Write the graph as PyTorch Geometric's HeteroData, for torch.load."""
    check_suffix(path, "a PyTorch file", ".pt", ".pth")
    confirm_replacing(path, yes)
    with CommandGraph() as opened, replacing(path) as file:
        data = opened.to_pyg(typed=typed)
        import torch

        torch.save(data, file)
    say(f"Wrote {data.num_nodes:,} concepts and {data.num_edges:,} edges to {path}")


@app.command()
def vectors(path: FileArgument, yes: YesOption = False) -> None:
    """Write the served vectors as a Parquet table of id, name and embedding."""
    check_suffix(path, "Parquet", ".parquet", ".pq")
    confirm_replacing(path, yes)
    with CommandGraph() as opened:
        count, curvature = opened.save_vectors(path)
    say(f"Wrote {count:,} vectors to {path}. Their ball's curvature is {curvature!r}.")
