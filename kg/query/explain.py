"""A concept's related concepts in sections, each row with the evidence that the graph has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from kg.common.limits import MAX_K, check_k
from kg.query import related, treatments
from kg.query.cooccurrence import companions, counterparts, counts_with
from kg.query.folding import folded
from kg.query.lookup import Concept, find
from kg.store.connection import Graph, Rows
from kg.store.state import one_run, read_state
from kg.store.stored_staleness import read_staleness
from kg.terminology.codes import split_id
from kg.terminology.paths import ancestries, block_of, category_of
from kg.terminology.systems import code_system, is_drug

FAMILY, OUTSIDE, DRUGS, DIAGNOSES = "family", "outside", "drugs", "diagnoses"
COUNTERPARTS, NEAREST = "counterparts", "nearest"
TOGETHER, SHARED, MODEL = "occur together", "shared group", "the model alone"

_LISTED = 60  # as many as a stored list gives
_FEW_NOTES = 50  # halve a pair's NPMI, since rare pairs reach a high one by chance
_COUNTERPARTS_BY_MODEL = 1  # of a system that no map leads to


@dataclass(frozen=True)
class Explanation:
    """`rows` have `section`, `evidence` and `detail`. `notes` say, by section, what it lacks."""

    rows: Rows = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)


def explain(
    graph: Graph,
    origins: Sequence[Concept],
    k: int,
    system: str | None,
    outside: bool,
    ranked: Callable[[int], Rows] | None = None,
) -> Explanation:
    """Give up to `k` rows for each section, or for the one that `system` or `outside` asks for.

    `ranked` gives any number of the nearest in `system`, for origins that have no vector.
    """
    check_k(k)
    origins, found = related.with_vectors(graph, origins), Explanation()
    with one_run(graph) as run:
        system = related.served_system(graph, run, system) if system else None
        for origin in () if ranked else origins:
            related.check_embedded(origin, run)
        explainer = _Explainer(graph, origins, k, run, found.notes, ranked)
        for section, rows in explainer.sections(system, outside):
            found.rows.extend(row | {"section": section} for row in rows)
    related.warn_of(graph, origins, found.rows, system or (explainer.system if outside else None))
    staleness, own = read_staleness(graph), [origin.id for origin in origins]
    for row in found.rows:
        row["stale"] = any(map(staleness.is_stale, [row["id"], *own]))
    return found


class _Explainer:
    def __init__(
        self,
        graph: Graph,
        origins: Sequence[Concept],
        k: int,
        run: dict[str, Any],
        notes: dict[str, str],
        ranked: Callable[[int], Rows] | None,
    ) -> None:
        self._graph, self._origins, self._k, self._run, self._notes = graph, origins, k, run, notes
        self._ids, self._ranked = [origin.id for origin in origins], ranked
        self.system = split_id(self._ids[0])[0]

    def sections(self, system: str | None, outside: bool) -> Iterator[tuple[str, Rows]]:
        across = list(filter(self._is_across, self._run["systems"]))
        if system and system in across:
            yield self._treatments([system])
        elif outside and system in (None, self.system):
            yield OUTSIDE, self._with_evidence(self._outside([]))
        elif system:
            yield NEAREST, self._with_evidence(self._nearest(system))
        else:
            yield from self._overview(across)

    def _overview(self, across: list[str]) -> Iterator[tuple[str, Rows]]:
        if "blocks" in self._run:
            yield FAMILY, self._with_evidence(self._family(), counted=False)
            yield OUTSIDE, self._with_evidence(self._outside(self._companions()))
        else:
            self._notes[NEAREST] = f"For more sections, run `kg publish {self._run['name']}`."
            yield NEAREST, self._with_evidence(self._nearest(self.system))
        if across and code_system(self.system).domain != "procedure":
            yield self._treatments(across)
        others = (name for name in read_state(self._graph).systems if name != self.system)
        yield (
            COUNTERPARTS,
            self._counterparts([name for name in others if not self._is_across(name)]),
        )

    def _is_across(self, system: str) -> bool:
        """Tell whether one of the two is of drugs, and the other is not."""
        return is_drug(self._ids[0]) != (code_system(system).domain == "drug")

    def _nearest(self, system: str, k: int | None = None) -> Rows:
        ranked = self._ranked or partial(related.nearest, self._graph, self._origins, system=system)
        return related.without_variants(ranked, k or self._k, self._origins)

    def _distances(self, ids: list[str]) -> Rows:
        if self._ranked:
            return [row for row in self._ranked(MAX_K) if row["id"] in ids]
        return self._graph.read("internal/distances", ids=self._ids, others=ids)

    def _family(self) -> Rows:
        """Keep those of the nearest that `outside` leaves out."""
        rows = related.nearest(self._graph, self._origins, max(_LISTED, self._k), self.system)
        own = self._kin([row["id"] for row in rows])
        kin = [row for row in rows if row["id"] in own]
        return related.without_variants(lambda _: kin, self._k, self._origins)

    def _kin(self, ids: list[str]) -> set[str]:
        blocks, above = set(map(block_of, self._ids)) - {None}, self._ancestries(ids)
        kin = (key for key in ids if block_of(key) in blocks or self._groups & above[key].keys())
        return {*kin, *self._above}

    def _companions(self) -> Rows:
        """Find those outside its family that it occurs with most strongly, for half a section."""
        category = category_of(self._ids[0]) or self._ids[0]
        rows = companions(self._graph, category, _LISTED // 3, self.system, None)
        rows.sort(key=lambda row: -row["score"] * row["count"] / (row["count"] + _FEW_NOTES))
        ids = list(dict.fromkeys(row["id"] for row in rows if row["score"] > 0))
        kin = self._kin(ids) if ids else set()
        strongest = [key for key in ids if key not in kin][: (self._k + 1) // 2]
        return self._distances(strongest) if strongest else []

    def _outside(self, chosen: Rows) -> Rows:
        """Add the nearest to those `chosen`: one of each category, or its codes would take all."""
        rows = related.nearest(self._graph, self._origins, max(_LISTED, self._k), None, True)
        first: dict[str, dict[str, Any]] = {}
        for row in (*chosen, *rows):
            first.setdefault(category_of(row["id"]) or row["id"], row)
        return list(first.values())[: self._k]

    def _treatments(self, systems: list[str]) -> tuple[str, Rows]:
        if of_drug := is_drug(self._ids[0]):
            section, supported = DIAGNOSES, treatments.diagnoses_of(self._graph, self._ids)
        else:
            section, supported = DRUGS, treatments.drugs_of(self._graph, self._origins[0])
        linked = {split_id(key)[0] for key in supported.evidence}
        # The same disease in two editions of ICD would take two rows.
        systems = [n for n in systems if n in linked and code_system(n).preferred] or systems
        ids = [key for key in supported.evidence if split_id(key)[0] in systems]
        rows = [
            row | dict(zip(("evidence", "detail"), supported.evidence[row["id"]], strict=True))
            for row in self._distances(ids)
        ]
        rows.sort(key=lambda row: row["evidence"] != treatments.RECORDED)
        if not of_drug:  # a substance once, by the route that lies nearest
            rows = [
                row
                for n, row in enumerate(rows)
                if row["name"] not in (r["name"] for r in rows[:n])
            ]
        what = "it or a drug of its class to a diagnosis" if of_drug else "a drug to it"
        where = f" in {systems[0]}" * (len(systems) == 1 and bool(linked))
        notes = [f"Nothing is known: no loaded source links {what}{where}."]
        notes = [] if rows else notes
        if opposed := sorted(key for key in supported.opposed if split_id(key)[0] in systems):
            notes.append(
                f"Left out, though a source links them: {', '.join(opposed)}. The drug treats the "
                "opposite, and so may cause or worsen this."
            )
        if notes:
            self._notes[section] = " ".join(notes)
        return section, folded(lambda _: rows, self._k)[0]

    def _counterparts(self, systems: list[str]) -> Rows:
        """Take turns among the systems, each with its mapped concepts or else its nearest."""
        domain, joined = code_system(self.system).domain, self._maps.keys() | self._groups
        for system in set(systems) - {split_id(key)[0] for key in joined}:
            for key in counterparts(self._graph, self._ids[:1], system).values():
                self._maps[key] = "of the codes below it"
        ids = sorted(self._maps.keys() | self._groups)
        mapped = {row["id"]: row for row in self._distances(ids)}
        for one in find(self._graph, ids):
            plain = {"id": one.id, "name": one.name, "retired": one.retired, "distance": None}
            mapped.setdefault(one.id, plain)
        turns: list[tuple[int, dict[str, Any]]] = []
        for system in systems:
            rows = [row for key, row in mapped.items() if split_id(key)[0] == system]
            is_alike = domain is None or code_system(system).domain in (domain, None)
            if not rows and is_alike and system in self._run["systems"]:
                rows = self._nearest(system, _COUNTERPARTS_BY_MODEL)
            turns += enumerate(rows)
        turns.sort(key=lambda item: (item[1]["id"] not in mapped, item[0]))
        return self._with_evidence([row for _, row in turns[: self._k]], counted=False)

    def _with_evidence(self, rows: Rows, counted: bool = True) -> Rows:
        """Give each row the strongest that it has of a map, a count, and a shared group."""
        ids = [row["id"] for row in rows]
        above = self._ancestries(ids)
        counts = counts_with(self._graph, self._ids[0], ids) if counted and ids else {}
        shared = {key: next((one for one in above[key] if one in self._above), None) for key in ids}
        groups = find(self._graph, sorted({group for group in shared.values() if group}))
        names = {group.id: group.name for group in groups}

        def evidence(key: str) -> tuple[str, str]:
            if key in self._maps:
                return treatments.RECORDED, self._maps[key]
            if (pair := counts.get(key)) and pair["npmi"] > 0:
                ends = pair["one"], pair["other"]
                via = f", as {self._short(ends[0])} with {self._short(ends[1])}" * (
                    ends != (self._ids[0], key)
                )
                return (
                    TOGETHER,
                    f"{pair['count']:,} notes of {pair['corpus']}, NPMI {pair['npmi']:.2f}{via}",
                )
            if group := shared[key]:
                place = {key: "above it", self._ids[0]: "below it"}.get(group)
                name = names[group] if self._short(group) == group else None
                return SHARED, place or f"{self._short(group)} {name or ''}".strip()
            if block_of(key) and block_of(key) in map(block_of, self._ids):
                return SHARED, "the same block"
            return MODEL, ""

        return [r | dict(zip(("evidence", "detail"), evidence(r["id"]), strict=True)) for r in rows]

    def _short(self, key: str) -> str:
        """Leave out the system, if it is the concept's own and its codes say something."""
        return key.removeprefix(f"{self.system}:") if block_of(key) else key

    def _ancestries(self, ids: list[str]) -> dict[str, dict[str, int]]:
        """List each with its ancestors and its own groups, the nearest first, with the steps up."""
        rows = self._graph.read("internal/ancestry", ids=ids)
        return dict(
            zip(
                ids, ancestries(ids, ((r["type"], r["start"], r["end"]) for r in rows)), strict=True
            )
        )

    @cached_property
    def _above(self) -> dict[str, int]:
        own = self._ancestries(self._ids).values()
        return {key: steps for ancestry in own for key, steps in ancestry.items()}

    @cached_property
    def _groups(self) -> set[str]:
        """The concept, its groups, and where there are no blocks its parents."""
        has_blocks = block_of(self._ids[0]) is not None
        near = (key for key, steps in self._above.items() if steps == 1)
        return {*self._ids, *(k for k in near if not has_blocks or split_id(k)[0] != self.system)}

    @cached_property
    def _maps(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for row in self._graph.read("internal/mapped", ids=self._ids):
            remarks = [
                row["source"] or row["association"] or "a map",
                "approximate" * bool(row["approximate"]),
                "only together with another code" * bool(row["combination"]),
            ]
            found.setdefault(row["id"], ", ".join(filter(None, remarks)))
        return found
