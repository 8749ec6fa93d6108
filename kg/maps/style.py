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
    """Give the largest branches a colour each, and the others grey."""
    branches = sorted((node for node in nodes if node.depth == 1), key=lambda node: -node.size)
    of_branch = {node.id: colour for node, colour in zip(branches, _PALETTE, strict=False)}
    return [of_branch.get(node.branch, _OTHER) if node.branch else INK for node in nodes]


def diameter(node: Node) -> float:
    """Return the size of a node's dot, in points."""
    return (13, 9.5, 7, 4)[node.depth] if node.depth < 4 else 3


def label(node: Node, root: Node) -> str:
    """Label a node. A start that its name shares with the root's is cut off."""
    name = node.name or ""
    if name.startswith(f"{root.name} "):
        name = f"…{name.removeprefix(str(root.name))}"
    return f"{split_id(node.id)[1]} {name}"


def by_prominence(nodes: list[Node]) -> list[int]:
    """Order the rows as they are given labels."""
    return sorted(range(len(nodes)), key=lambda row: (min(nodes[row].depth, 2), -nodes[row].size))
