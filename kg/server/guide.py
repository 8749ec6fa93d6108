"""The Browser's guide: the shipped queries, each with its code or text once, in its first line."""

from kg.common.cypher import Query, quoted, shipped_queries
from kg.common.templates import render_page

DRAWN = 3
"""The most concepts of each kind in a picture."""
GUESSES = ("related", "outside")
"""The queries that give a picture's guesses."""

_TYPED = ("text", "id", "other_id")
_IF_SERVED = (
    "MATCH (served:KgGraph), (served_run:Run {managed: true})\n"
    "WHERE served.publication IS NOT NULL AND served_run.blocks IS NOT NULL"
)


def guide() -> str:
    queries = shipped_queries()
    search = queries.pop("text_search")
    return render_page(
        "kg.cypher",
        "browser/guide.html",
        search=editable(search),
        picture=editable_picture(),
        queries=[
            (queries[name], editable(queries[name])) for name in dict.fromkeys([*GUESSES, *queries])
        ],
    )


def editable(query: Query) -> str:
    """Return the query with its examples at its head, where a code may be typed anyhow."""
    return _opening(query) + _body(query)


def editable_picture() -> str:
    """Return the query that draws any concept. With no served run it draws the facts alone."""
    asked = "\nUNION ALL\n".join(
        f"CALL (chosen_id) {{\n{_body(Query(name), k=str(DRAWN))}\n}}\nRETURN id"
        for name in GUESSES
    )
    guessed = (
        f"CALL (chosen_id) {{\n{_IF_SERVED}\nCALL (chosen_id) {{\n{asked}\n}}\n"
        "RETURN collect(id) AS guesses\n}"
    )
    return f"{_opening(Query('neighbourhood'))}{guessed}\n{picture()}"


def picture() -> str:
    """Return the end of a query, which draws the concept `chosen_id` and the ids in `guesses`."""
    facts = _body(Query("neighbourhood"), k=str(DRAWN))
    marks = _body(Query("browser/guesses"), guesses="guesses")
    return f"CALL (chosen_id, guesses) {{\n{facts}\nUNION ALL\n{marks}\n}}\nRETURN way"


def _opening(query: Query) -> str:
    """Set a variable such as `chosen_id` for each parameter that a user types."""
    asked = {name: query.examples[name].strip("'") for name in _TYPED if name in query.examples}
    if "text" in asked:
        return f"WITH {quoted(asked['text'])} AS chosen_text\n"
    typed = ", ".join(f"{quoted(text)} AS typed_{name}" for name, text in asked.items())
    lines, systems = [f"WITH {typed}\n"] if asked else [], str(query.systems or "null")
    for name in asked:
        finding = Query("browser/typed").with_values(typed=f"typed_{name}", systems=systems)
        lines.append(f"CALL (typed_{name}) {{\n{finding} AS chosen_{name}\n}}\n")
    return "".join(lines)


def _body(query: Query, **values: str) -> str:
    return query.with_values(**{name: f"chosen_{name}" for name in _TYPED}, **values)
