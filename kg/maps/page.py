"""Renders a map as one interactive HTML file, which needs no network."""

from kg.common.templates import render_page
from kg.maps import style
from kg.maps.layout import Map


def page(found: Map) -> bytes:
    colours, parents = style.colours(found.nodes), dict(found.lines)
    dots = [
        {
            "id": node.id,
            "name": node.name,
            "label": style.label(node, found.nodes[0]),
            "x": round(float(x), 7),
            "y": round(float(-y), 7),
            "colour": colours[row],
            "size": style.diameter(node),
            "parent": parents.get(row),
        }
        for row, (node, (x, y)) in enumerate(zip(found.nodes, found.points, strict=True))
    ]
    data = {"dots": dots, "order": style.by_prominence(found.nodes)}
    caption = found.figures.caption()
    return render_page(
        "kg.maps", "map.html", root=found.nodes[0], caption=caption, data=data
    ).encode()
