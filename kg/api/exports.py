"""The methods of `Graph` that take the graph, its vectors or its mappings out of Neo4j."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kg.api.mapping_export import MappingExport
from kg.api.session import Session, Table, Texts, listed, named_uris

if TYPE_CHECKING:
    import networkx as nx
    import polars as pl

    from hcoe.data.graph import ConceptGraph


class Exports(Session[Table]):
    def to_pyg(
        self, *, typed: bool = False, system: Texts = None, under: Texts = None
    ) -> "ConceptGraph":
        """Export the graph for PyTorch Geometric.

        Args:
            typed: Make each system a node type. Otherwise the one type is `concept`.
            system: Only these systems, and all above their concepts.
            under: Only these codes with their descendants, and all above those.

        Returns:
            A HeteroData whose `x` has the served run's tangent vectors.

        Example:
            >>> ("ATC", "INDICATED_FOR", "ICD10CM") in graph.to_pyg(typed=True).edge_types
            True
        """
        from kg.export.pyg import to_pyg
        from kg.query.lookup import loaded_system, resolve
        from kg.runs.local_copy import local_copy

        systems = [loaded_system(self.connection, name) for name in listed(system)]
        tops = [resolve(self.connection, code).id for code in listed(under)]
        return to_pyg(self.connection, systems, tops, typed=typed, copy=local_copy(self.connection))

    def to_networkx(self) -> "nx.MultiDiGraph[str]":
        """Export the graph for networkx.

        Returns:
            Nodes are ids, with a concept's properties. Edges have `type` and their own.

        Example:
            >>> graph.to_networkx().nodes["ICD10CM:E11"]["name"]
            'Type 2 diabetes mellitus'
        """
        from kg.export.network import to_networkx

        return to_networkx(self.connection)

    def vectors(self) -> "pl.DataFrame":
        """Read the served vectors. Those that the run's folder has too are taken from there.

        Returns:
            `id`, `name` and `embedding`, which is a point of the ball in float64.

        Example:
            >>> graph.vectors().columns
            ['id', 'name', 'embedding']
        """
        from kg.export.vectors import read_vectors
        from kg.runs.local_copy import local_copy

        return read_vectors(self.connection, local_copy(self.connection))

    def save_vectors(self, path: str | Path) -> tuple[int, float]:
        """Write `vectors()` as Parquet, with the curvature and any stale ids in its metadata.

        Args:
            path: The file, which is replaced if it is there.

        Returns:
            The number of vectors, and the curvature.

        Example::

            graph.save_vectors("vectors.parquet")
        """
        from kg.export.vectors import save_vectors
        from kg.runs.local_copy import local_copy

        return save_vectors(self.connection, Path(path).expanduser(), local_copy(self.connection))

    def save_mappings(
        self,
        path: str | Path,
        *,
        format: str | None = None,
        system: Texts = None,
        local_system: Texts = None,
        source: Texts = None,
        set_id: str | None = None,
        license: str | None = None,
        uri: Mapping[str, str] | Texts = None,
    ) -> MappingExport:
        """Write the loaded decisions on local terms for an ETL or a terminology server.

        Args:
            path: The file, which is replaced if it is there.
            format: "sssom", "fhir", "usagi" or "source-to-concept". By default the file's name
                tells. The last two need Athena's vocabularies in the graph.
            system: Only decisions about codes of these systems.
            local_system: Only the terms of these local systems.
            source: Only the decisions of these sheets or maps.
            set_id: A URI, for SSSOM's `mapping_set_id` or FHIR's `url`.
            license: The URL of the map's licence.
            uri: The URI of each system that has none, by its name or as "NAME=URI".

        Returns:
            What was written, and each decision that was left out, with the reason.

        Example::

            graph.save_mappings("problems.sssom.tsv")
        """
        from kg.mapping.exports.export import ExportOptions, export_mappings
        from kg.mapping.exports.formats import export_format
        from kg.mapping.exports.mappings import TERM
        from kg.terminology.decisions import APPROVED, NO_CODE, REJECTED

        path = Path(path).expanduser()
        kind = export_format(path, format)
        options = ExportOptions(
            listed(system), listed(local_system), listed(source), set_id, license, named_uris(uri)
        )
        found = export_mappings(self.connection, path, kind, options)
        written = {v: len(found.rows.filter(decision=v)) for v in (APPROVED, REJECTED, NO_CODE)}
        terms, left_out = found.rows.n_unique(TERM), found.left_out.to_dicts()
        return MappingExport(str(path), kind.name, terms, written, left_out, list(found.notes))
