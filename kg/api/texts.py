"""The methods of `Graph` that need the served run's model, since they start from text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from kg.api.display import titled
from kg.api.session import Session, Table
from kg.common.limits import check_k
from kg.errors import AbsentError, KgError

if TYPE_CHECKING:
    import polars as pl

    from kg.runs.space import Space


class ByText(Session[Table]):
    _served: "tuple[object, Space] | None" = None

    def space(self) -> "Space":
        """Open the served run, as the graph has it now. It is kept until the graph changes.

        Returns:
            The run's space, without the concepts that have left the graph.

        Example:
            >>> "ATC" in graph.space().systems
            True
        """
        from kg.runs.served import served_space
        from kg.store.state import read_state

        state = read_state(self.connection)
        if self._served is None or self._served[0] != state:
            recipe = self._recipes.get(state.served_run()["name"])
            self._served = state, served_space(self.connection, recipe)
        return self._served[1]

    def search(
        self, text: str | Iterable[str], k: int = 10, system: str | None = None, fold: bool = False
    ) -> "pl.DataFrame":
        """Find concepts for free text, or for a code, in the served run.

        Args:
            text: Any words, or a code; or a list. The other arguments are those of `Space.search`.

        Returns:
            The table of `Space.search`.

        Example:
            >>> graph.search("e119", k=1)["id"].item()
            'ICD10CM:E11.9'
        """
        check_k(k)
        if not isinstance(text, str):
            return self.space().search(text, k, system, fold)
        with self._explained(text):
            return self.space().search(text, k, system, fold)

    def place(
        self,
        terms: str | Iterable[str],
        k: int = 5,
        system: str | None = None,
        level: int | None = None,
    ) -> "pl.DataFrame":
        """Rank parents in the served run, for terms that no vocabulary has.

        Args:
            terms: A term, or several. The other arguments are those of `Space.place`.

        Returns:
            The table of `Space.place`.

        Example:
            >>> graph.place("steroid-resistant asthma flare", k=1)["id"].item()
            'ICD10CM:J45'
        """
        if not isinstance(terms, str):
            return self.space().place(terms, k, system, level)
        with self._explained(terms):
            return self.space().place(terms, k, system, level)

    @contextmanager
    def _explained(self, text: str) -> Iterator[None]:
        """Ask the graph about a code that the run lacks, since it may have it or know more."""
        from kg.query.lookup import resolve
        from kg.query.related import embedded
        from kg.store.state import read_state

        try:
            yield
        except AbsentError as error:
            try:
                concept = resolve(self.connection, text)
            except AbsentError as absent:
                raise KgError(f"{absent} If it is no code, add a word to it.") from error
            run = read_state(self.connection).served_run()
            try:
                embedded(self.connection, concept, run)
                cause = f"It has changed since it was published: run `kg publish {run['name']}`."
            except KgError as missing:
                cause = str(missing)
            found = titled(asdict(concept))
            raise KgError(f"{text} is {found}: see `kg show {concept.id}`. {cause}") from error
