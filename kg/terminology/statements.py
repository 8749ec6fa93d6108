"""What a source says, as plain tables: the output of every reader."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import polars as pl
import polars.selectors as cs

from kg.terminology.edges import EDGE_TYPES

EDGE_PROPERTIES = pl.Schema(
    {name: dtype for kind in EDGE_TYPES.values() for name, dtype in kind.properties.items()}
)
EDGE_KEY = {"type": pl.String(), "start": pl.String(), "end": pl.String()}
GRAPH_EDGES = pl.Schema({**EDGE_KEY, **EDGE_PROPERTIES})
GRAPH_CONCEPTS = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "synonyms": pl.List(pl.String()),
        "semantic_tag": pl.String(),
        "retired": pl.Boolean(),
    }
)

STATED_CONCEPTS = pl.Schema(
    {**GRAPH_CONCEPTS, "authority": pl.Int64(), "notes": pl.Int64(), "fsn": pl.String()}
)
"""`retired` is null where the source cannot know. `notes` counts a corpus's that hold it.

`fsn` is SNOMED CT's fully specified name, with its tag.
"""
STATED_EDGES = pl.Schema({**GRAPH_EDGES, "rows": pl.Int64()})
"""`rows` counts the rows that state the edge. Where `range` is set, `end` is SYSTEM:range."""

_ADDED_IN_VERSION_2 = ("scenario", "choice_list", "fsn")

# The `association` of a MAPS_TO edge that is no plain map.
VALUE = "value"
"""The target is what the map's other target is about: the disease of a family history."""
XREF = "xref"
"""An ontology's cross-reference. It does not prove that the target exists."""

# Statements that give edges only when joined with those of another file.
HAS_ATC = "HAS_ATC"
"""From an ingredient, whose id starts with INGREDIENT, to one of its ATC codes."""
INGREDIENT = "rxcui ingredient:"
IN_CCS_GROUP = "IN_CCS_GROUP"
"""From an ICD-9 code to the multi-level group above its CCS category."""

MAX_EXAMPLES = 3


class Authority(IntEnum):
    """How far a source's name for a concept is to be trusted. The highest wins."""

    NOTES = 0
    """Text from annotated notes, which do not prove that the code exists."""
    ABBREVIATED = 1
    """A real code under a shortened name, as in CCS."""
    MENTION = 2
    """A map or link uses the code, and does not prove that it exists."""
    SECOND_HAND = 3
    """A real code, in someone else's copy of its list."""
    OFFICIAL = 4


VOUCHED = ~pl.col("authority").is_in([int(Authority.NOTES), int(Authority.MENTION)])
"""Whether a stated concept is known to exist."""

_CATEGORIES = pl.col("range").str.replace_all(r"\.\w*", "").str.split("-")
WIDE_RANGE = (_CATEGORIES.list.first() != _CATEGORIES.list.last()).fill_null(False)
"""Whether a link is to a range over several categories, which says nothing of any one code.

430-438.99, cerebrovascular disease, holds the strokes that warfarin prevents and those it causes.
"""


def system_of(column: str) -> pl.Expr:
    return pl.col(column).str.splitn(":", 2).struct.field("field_0").alias("system")


def conformed(schema: pl.Schema, tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The rows of `tables` in the columns of `schema`, with null for a column that one lacks."""
    together = pl.concat([schema.to_frame(), *tables], how="diagonal_relaxed")
    return together.select(schema.names()).cast(schema)


def edge_table(*edges: pl.DataFrame) -> pl.DataFrame:
    """`edges` as STATED_EDGES, with equal rows counted as one."""
    counted = conformed(GRAPH_EDGES, edges).group_by(GRAPH_EDGES.names()).len("rows")
    return counted.cast(STATED_EDGES).sort(GRAPH_EDGES.names())


@dataclass(frozen=True)
class Statements:
    """Concepts and edges. `lists` are the systems of which these are all the codes."""

    concepts: pl.DataFrame
    edges: pl.DataFrame
    lists: tuple[str, ...] = ()

    def digest(self) -> str:
        """A hash of what is said, the same however the file was saved and whatever it is called.

        It is a source's key. So a column that a later format version added counts only where it
        is filled, and a file that says nothing new keeps its key.
        """
        concepts = self.concepts.with_columns(pl.col("synonyms").list.join("\n"))
        digest = hashlib.sha256(" ".join(self.lists).encode())
        for table in (concepts, self.edges.drop("rows", "source")):
            added = table.select(cs.by_name(_ADDED_IN_VERSION_2, require_all=False))
            empty = [column.name for column in added if not column.count()]
            digest.update(table.drop(empty).write_csv().encode())
        return digest.hexdigest()

    @cached_property
    def subjects(self) -> pl.DataFrame:
        """`id` and `system` of each code that is vouched for, or that an edge starts from."""
        ids = pl.concat([self.concepts.filter(VOUCHED)["id"], self.edges["start"]])
        return ids.unique().to_frame("id").with_columns(system_of("id"))


@dataclass
class Unused:
    """Rows of one source that were not used, for one reason."""

    source: str
    reason: str
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, count: int, examples: Iterable[str] = ()) -> None:
        self.count += count
        self.examples = list(dict.fromkeys([*self.examples, *examples]))[:MAX_EXAMPLES]
