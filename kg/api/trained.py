"""A finished training: what `graph.train` gives and `kg train` prints."""

from dataclasses import dataclass

from kg.api.display import Line, Parts, Result
from kg.common.run_record import RunRecord
from kg.runs.space import Space


@dataclass(frozen=True, repr=False, eq=False)
class Trained(Result):
    """A run that has been trained and saved.

    Attributes:
        name: What it is saved as.
        record: Its `settings`, and `metrics` such as its losses.
        published: How many concepts got a vector in the graph, or None if it was not published.
        space: Its vectors.
    """

    name: str
    record: RunRecord
    published: int | None
    space: Space

    def parts(self) -> Parts:
        metrics = self.record.metrics
        done = "Trained" if self.published is None else "Trained and published"
        count = self.published or metrics["concepts"]
        yield Line(f"{done} {self.name}: {count:,} concepts have a vector.", "bold")
        if metrics.get("best_epoch"):
            yield Line(
                f"Best epoch: {metrics['best_epoch']} of {len(metrics['validation_loss'])}, with a "
                f"loss of {metrics['loss']:.3f} on held-out edges."
            )
        if self.record.settings.serve == "path" and self.record.settings.curvature:
            yield Line(f"Path vectors clamped at the rim: {metrics['clamped_share']:.1%}.")
        if metrics["nameless"]:
            yield Line(f"{metrics['nameless']:,} concepts have no name, and so no vector.")
