"""The methods of `Graph` that draw, study and benchmark. None changes the graph or the runs."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kg.api.session import Session, Table

if TYPE_CHECKING:
    from kg.api.analysis import Analysis
    from kg.api.poincare_map import PoincareMap


class Studies(Session[Table]):
    def plot(self, code: str, max_points: int = 3000, seed: int = 0) -> "PoincareMap":
        """Draw a concept's subtree as a Poincaré map.

        Args:
            code: An id, a code or a whole name.
            max_points: A larger subtree is sampled. At most 5,000.
            seed: For the sample and the layout.

        Returns:
            The map, with `save` and `figure`.

        Example:
            >>> graph.plot("E11.2").layout.figures.shown
            4
        """
        from kg.api.poincare_map import PoincareMap
        from kg.query.lookup import resolve

        root = resolve(self.connection, code)
        from kg.maps.layout import map_of  # torch is slow to import, so refusals come first

        return PoincareMap(map_of(self.connection, root, max_points, seed))

    def analyze(
        self,
        *paths: Any,
        corpus: str = "notes",
        encoder: str = "minilm",
        out: str | Path | None = None,
        device: str = "cpu",
        **options: Any,
    ) -> "Analysis":
        """Study how concepts co-occur in annotated notes, and write a report.

        Args:
            paths: Annotation files, folders, zips or tables, as for `load`.
            corpus: A name for the report's title.
            encoder: The language model for the concepts' names.
            out: A folder, or an .html file. By default the report goes to KG_HOME/reports.
            device: Where the encoder runs.
            options: Any other flag of `kg analyze`, such as `min_count=10`.

        Returns:
            The report's tables, and where it is.

        Example::

            graph.analyze("annotations.csv").tables["pairs"]
        """
        from kg.analysis.files import Destination
        from kg.analysis.setting import read_setting
        from kg.api.inputs import read
        from kg.common.home import home

        place = Destination.of(Path(out)) if out else None
        inputs = read(paths, corpus, options)
        setting = read_setting(self.connection, inputs)

        from kg.analysis.report import write_report
        from kg.analysis.study import study
        from kg.api.analysis import Analysis

        result = study(setting, encoder, device)
        stamp = f"notes-{datetime.now(UTC):%Y%m%d-%H%M%S}"
        place = place or Destination.of(home() / "reports" / stamp)
        write_report(result, place)
        about_files = inputs.tables, inputs.passed_over, inputs.remarks
        return Analysis(result.tables, result.facts, place.page, place.tables, *about_files)
