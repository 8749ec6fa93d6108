"""The methods of `Graph` that train and publish."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from kg.api.session import Session, Table, Texts, listed
from kg.errors import KgError

if TYPE_CHECKING:
    from hcoe.recipes.recipe import Recipe
    from kg.api.trained import Trained

_RUNS = {"name": str, "served": bool, "recipe": str, "encoder": str, "concepts": int, "serve": str}


class Training(Session[Table]):
    def train(
        self,
        recipe: "str | Recipe" = "default",
        *,
        name: str | None = None,
        system: Texts = None,
        under: Texts = None,
        publish: bool = True,
        device: str = "cpu",
        **settings: Any,
    ) -> "Trained":
        """Train vectors on the graph, save the run and publish it.

        Args:
            recipe: "default", "paper", or a `Recipe` of your own.
            name: The run's name. By default, its recipe and the time.
            system: Only these systems, and all above their concepts.
            under: Only these codes with their descendants, and all above those.
            publish: Whether the run becomes the served one.
            device: Where to compute: "cpu", "cuda" or "cuda:1".
            settings: Those of `recipe_settings`, such as `epochs`, `learning_rate` and `loss`.

        Returns:
            The run's record and its space.

        Example::

            graph.train(under=["CCSDX:M3"], epochs=5)
        """
        from hcoe.settings import recipe_settings
        from kg.common.run_record import DEMO_RUN

        if name == DEMO_RUN:
            raise KgError(f"The name {DEMO_RUN} is kept for `kg demo`. Give another `name=`.")
        chosen = recipe_settings(recipe, **settings)

        from kg.api.trained import Trained
        from kg.runs.space import Space
        from kg.runs.train import train, train_and_publish

        scope: dict[str, Any] = {"systems": listed(system), "under": listed(under)}
        count = None
        if publish:
            run, count = train_and_publish(
                self.connection, chosen, name=name, device=device, **scope
            )
        else:
            run = train(self.connection, chosen, name=name, device=device, **scope)
        if not isinstance(recipe, str):
            self._recipes[run.record.name] = recipe
        return Trained(run.record.name, run.record, count, Space(run))

    def publish(self, run: str, device: str = "cpu", recipe: "Recipe | None" = None) -> int:
        """Serve a saved run, embedding any concepts that were loaded or renamed since.

        Args:
            run: A name from `runs()`.
            device: Where to encode new names.
            recipe: Your own, if the run was trained by it in another process.

        Returns:
            How many concepts have a vector.

        Example::

            graph.publish("demo")
        """
        from kg.runs.run import Run

        opened = Run.open(run, recipe or self._recipes.get(run))
        if recipe:
            self._recipes[run] = recipe
        from kg.runs.publish import publish  # torch is slow to import, so refusals come first

        return publish(self.connection, opened, device)

    def runs(self) -> Table:
        """List the saved runs.

        Returns:
            `name`, `served`, `recipe`, `encoder`, `concepts` and `serve`, the oldest first.

        Example:
            >>> graph.runs().filter("served")["name"].item()
            'demo'
        """
        from kg.common.run_record import list_runs
        from kg.store.state import read_state

        records = list_runs()
        served = (read_state(self.connection).run or {}).get("name") if records else None
        rows = [
            {"name": one.name, "served": one.name == served, "record": asdict(one)}
            | asdict(one.settings)
            | {"concepts": one.metrics["concepts"]}
            for one in records
        ]
        return self._table(rows, _RUNS)
