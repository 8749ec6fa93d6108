"""Keeps what loading the same files again would report, until anyone writes to the database."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hcoe.common.atomic import remove
from kg.common.cypher import statement
from kg.common.home import PRIVATE_FILE, home
from kg.common.output import streaming
from kg.store.connection import Graph
from kg.store.faults import explained
from kg.store.staleness import copy_path
from kg.store.stored_staleness import read_staleness


@dataclass
class Receipts:
    """The loads that would change nothing in a database that has this `version`.

    `loads` has what kg.loading.reloading notes of each. `places` are those of all loaded sources,
    and `on_vectors` are the notes on stale vectors with which every load's report ends.
    """

    version: str = ""
    loads: dict[str, dict[str, Any]] = field(default_factory=dict)
    places: list[str] = field(default_factory=list)
    on_vectors: list[str] = field(default_factory=list)

    @classmethod
    def read(cls) -> "Receipts":
        """Read those in KG_HOME, which may be out of date or of another database."""
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(_path().read_bytes()))
        return cls()

    def hold_for(self, graph: Graph) -> bool:
        return bool(self.version) and self.version == _version(graph)

    def save(self, graph: Graph) -> None:
        """Store them as true of the database as it is now. Hold `write_lock` for it."""
        self.version = _version(graph)
        # The work is done by now, and all that a failure costs is the next load's time.
        with suppress(OSError), streaming(_path(), PRIVATE_FILE) as file:
            file.write(json.dumps(asdict(self)).encode())


def discard_receipts() -> None:
    """Delete them, since their reports quote sources that may be about to go."""
    remove(_path())


@contextmanager
def keeping_receipts(graph: Graph) -> Iterator[None]:
    """Keep them true across a publish, which changes no concept's terms and no edge."""
    receipts = Receipts.read()
    held = receipts.hold_for(graph)
    yield
    if held:
        receipts.on_vectors = read_staleness(graph).summary()["notes"]
        receipts.save(graph)


def _path() -> Path:
    return home() / "cache" / "receipts.json"


def _version(graph: Graph) -> str:
    """Return a value that changes with each committed write, whoever makes it.

    Neo4j's bookmark names the database and its last transaction. A restored dump uses those numbers
    again, but not the random ids that each load and publish leave on :KgGraph. A load also renews
    KG_HOME's account of stale vectors, and so that counts too.
    """
    text = statement("internal/read_version")
    with explained(graph.address), graph.session() as session:
        # As a write, since only a cluster's leader is sure to have the last transaction.
        ids = session.execute_write(lambda transaction: transaction.run(text).values())
        bookmarks = sorted(session.last_bookmarks().raw_values)
    account = copy_path().read_bytes() if copy_path().exists() else b""
    return hashlib.sha256(json.dumps([ids, bookmarks]).encode() + account).hexdigest()
