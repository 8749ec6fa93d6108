"""What a source says, as plain tables: the output of every reader."""

import hashlib
from dataclasses import dataclass, field
from enum import IntEnum

import polars as pl

EDGE_PROPERTIES = {
    "inferred": pl.Boolean(),
    "source": pl.String(),
    "ingredient": pl.String(),
    "range": pl.String(),
    "corpus": pl.String(),
    "stratum": pl.String(),
    "count": pl.Int64(),
    "npmi": pl.Float64(),
}
EDGE_KEY = {"type": pl.String(), "start": pl.String(), "end": pl.String()}
GRAPH_EDGES = pl.Schema(EDGE_KEY | EDGE_PROPERTIES)
GRAPH_CONCEPTS = pl.Schema({"id": pl.String(), "name": pl.String()})

STATED_CONCEPTS = pl.Schema({**GRAPH_CONCEPTS, "authority": pl.Int64()})
STATED_EDGES = pl.Schema({**GRAPH_EDGES, "rows": pl.Int64()})
"""`rows` counts the rows that state the edge. Where `range` is set, `end` is SYSTEM:range."""

MAX_EXAMPLES = 3


class Authority(IntEnum):
    """How far a source's name for a concept is to be trusted. The highest wins."""

    MENTION = 0
    """The source uses the code, and does not vouch for it."""
    SECOND_HAND = 1
    """A real code, named by someone else, such as CCS's abbreviation of an ICD name."""
    OFFICIAL = 2


def edge_table(edges: pl.DataFrame) -> pl.DataFrame:
    """`edges` with null for each property that it lacks, and equal rows counted as one."""
    complete = pl.concat([GRAPH_EDGES.to_frame(), edges], how="diagonal_relaxed")
    counted = complete.group_by(GRAPH_EDGES.names()).len("rows")
    return counted.cast(STATED_EDGES).sort(GRAPH_EDGES.names())


@dataclass(frozen=True)
class Statements:
    """Concepts and edges. `lists` is the system, if any, of which these are all the codes."""

    concepts: pl.DataFrame
    edges: pl.DataFrame
    lists: str | None = None

    def digest(self) -> str:
        """A hash of what is said, the same however the file was saved and whatever it is called."""
        edges = self.edges.drop("rows", "source")
        text = self.concepts.write_csv() + edges.write_csv() + (self.lists or "")
        return hashlib.sha256(text.encode()).hexdigest()


@dataclass
class Unused:
    """Rows of one source that were not used, for one reason."""

    source: str
    reason: str
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, example: str | None = None, count: int = 1) -> None:
        self.count += count
        if example and example not in self.examples and len(self.examples) < MAX_EXAMPLES:
            self.examples.append(example)
