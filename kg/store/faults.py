"""The driver's errors as messages with a remedy."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from neo4j import exceptions

from kg.errors import KgError
from kg.server.local import LocalServer
from kg.store.address import Address

_NEARLY_FULL_BYTES = 16 * 2**20
_RAISED_IN_CYPHER = re.compile(r"""(The vectors are not complete\. Run: )([^"']+)""")


class TooLargeError(KgError):
    """The server had too little memory for a transaction. A smaller one may do."""


class DeadlockError(KgError):
    """Two writers wanted the same concepts. The one that gave way can try again."""


@contextmanager
def never_retried_if_too_large() -> Iterator[None]:
    """The driver would try the same transaction again, where only a smaller one helps."""
    try:
        yield
    except exceptions.Neo4jError as error:
        if "Memory" in (error.code or ""):
            raise TooLargeError(
                f"Neo4j has too little memory for this: {error.message}. Raise that limit, or its "
                "server.memory.heap.max_size, and run the command again."
            ) from error
        raise


@contextmanager
def explained(address: Address) -> Iterator[None]:
    local = address.browser is not None
    try:
        with never_retried_if_too_large():
            yield
    except exceptions.AuthError as error:
        remedy = "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        if local:
            remedy = f"If you changed it, write the new one into {LocalServer().password_file}."
        raise KgError(
            f"Neo4j at {address.uri} refused the password for {address.username!r}. {remedy}"
        ) from error
    except exceptions.Neo4jError as error:
        kind = DeadlockError if "Deadlock" in (error.code or "") else KgError
        raise kind(_refusal(error, local)) from error
    except exceptions.DriverError as error:
        remedy = (
            "Check that it is running, and NEO4J_URI's host, Bolt port and scheme "
            "(+s is TLS with a trusted certificate, +ssc with a self-signed one)."
        )
        if local:
            remedy = "Run the command again, which starts it if it has stopped."
        raise KgError(f"Cannot reach Neo4j at {address.uri}. {remedy}") from error


def _refusal(error: exceptions.Neo4jError, local: bool) -> str:
    if found := _RAISED_IN_CYPHER.search(error.message or ""):
        return f"{found[1]}`{found[2]}`"
    if "DatabaseNotFound" in (error.code or ""):
        return f"Neo4j says: {error.message} Check NEO4J_DATABASE."
    if not local or isinstance(error, exceptions.ClientError):
        return f"Neo4j says: {error.message}"
    folder = LocalServer().folder
    if shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES:
        return f"The disk of {folder} is full. Make room, run `kg db stop`, and run this again."
    return f"Neo4j says: {error.message} Run `kg db stop`, and then this command again."
