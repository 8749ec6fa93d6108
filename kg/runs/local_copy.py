"""Finds the served vectors in the run's folder, for a quicker export. This needs no torch."""

from contextlib import suppress
from functools import partial

from kg.common.run_record import read_folder, served_folder
from kg.errors import KgError
from kg.export.vectors import LocalCopy
from kg.runs import folder as files
from kg.store.connection import Graph
from kg.store.state import read_state


def local_copy(graph: Graph) -> LocalCopy | None:
    """Return None if the folder is elsewhere or damaged: the graph has every vector anyway."""
    with suppress(KgError, OSError):
        if folder := served_folder(read_state(graph).served_run()):
            files.verify(folder)
            settings = read_folder(folder).settings
            stored = files.read_embeddings(folder, settings.curvature)
            rows = stored.concepts.select("id").with_row_index("row")
            return LocalCopy(rows, partial(stored.points, settings.serve))
    return None
