"""What the picture and the page share: each concept's colour, size and label."""

from kg.maps.subtree import Node
from kg.terminology.codes import split_id

INK = "#22252b"

_OTHER = "#8b909a"
_PALETTE = (
    *("#1f6fb4", "#d9600f", "#248a3d", "#c62839", "#7d52b8", "#0e8f9b"),
    *("#c2439a", "#8a5a2b", "#8a8a10", "#34418f", "#b8860b", "#4d6b5c"),
)


def colours(nodes: list[Node]) -> list[str]:
    """The largest branches have a colour each, and the others share grey."""
    branches = sorted((node for node in nodes if node.depth == 1), key=lambda node: -node.size)
    of_branch = {node.id: colour for node, colour in zip(branches, _PALETTE, strict=False)}
    return [of_branch.get(node.branch, _OTHER) if node.branch else INK for node in nodes]


def diameter(node: Node) -> float:
    """In points."""
    return (13, 9.5, 7, 4)[node.depth] if node.depth < 4 else 3


def label(node: Node, root: Node) -> str:
    """A name that starts with the root's is cut there, and not at the end that tells it apart."""
    name = node.name or ""
    if name.startswith(f"{root.name} "):
        name = f"…{name.removeprefix(str(root.name))}"
    return f"{split_id(node.id)[1]} {name}"


def by_prominence(nodes: list[Node]) -> list[int]:
    """The rows in the order in which they are given labels."""
    return sorted(range(len(nodes)), key=lambda row: (min(nodes[row].depth, 2), -nodes[row].size))
