"""What is timed. A row's text is both what runs and its title. `Setting` has the capitals."""

from dataclasses import dataclass, field
from typing import Literal

from kg.common.cypher import shipped_queries


@dataclass(frozen=True)
class Row:
    """A command line, a Python expression or the name of a shipped query.

    Attributes:
        once: Whether it is timed only once, being slow or changing something.
        remark: Follows the text in its title.
        graph: The only one that it runs on. Rows that differ only in this share a line.
    """

    text: str
    once: bool = False
    remark: str = ""
    graph: str | None = field(default=None, compare=False)

    @property
    def kind(self) -> Literal["command", "method", "query"]:
        return "command" if self.text[:3] == "kg " else "method" if "(" in self.text else "query"


def _quick(*texts: str) -> list[Row]:
    return [Row(text) for text in texts]


def _once(*texts: str) -> list[Row]:
    return [Row(text, once=True) for text in texts]


_OF_CORPORA = [name for name, query in shipped_queries().items() if "corpus" in query.examples]

_MAKING = [
    Row("kg db start", once=True, remark=", in a new home"),
    Row("kg demo", once=True, graph="demo"),
    Row("kg load DATA", once=True, graph="everything"),
    Row("kg load DATA", once=True, graph="everything", remark=" again, unchanged"),
    Row("kg db purge", once=True),
    Row("kg train --name default", once=True, remark=", with publishing"),
]

_COMMANDS = [
    *_quick(
        "kg db status",
        "kg status",
        "kg runs",
        "kg show CODE",
        "kg show metformin",
        "kg related CODE",
        "kg related CODE --system ATC",
        "kg related CODE --outside",
        "kg related CODE --outside -k 200",
        "kg related CODE --json",
        "kg query ancestors --param id=CODE",
        "kg expand CODE",
        "kg sql --schema cdm",
        "kg browse CODE --json",
        "kg search TEXT",
        "kg place TEXT",
        "kg map TEXT --system ICD10CM",
    ),
    *_once(
        "kg map TERMS --system ICD10CM --out OUT.xlsx",
        "kg fetch ccs --to OUT",
        "kg plot PART --out OUT.png",
        "kg analyze VISITS --out OUT",
        "kg evaluate relations --recipe default --under PART --epochs 2 --out OUT",
        "kg evaluate patients VISITS --task mortality --run RUN --method multi_hot --out OUT",
        "kg export graph OUT.pt",
        "kg export vectors OUT.parquet",
    ),
]

_METHODS = [
    *_quick(
        "kg.open().close()",
        "graph.status()",
        "graph.runs()",
        "graph.find(CODE)",
        "graph.find('metformin')",
        "graph.concept(CODE)",
        "graph.related(CODE)",
        "graph.explain(CODE)",
        "graph.cypher('ancestors', id=CODE)",
        "graph.expand(CODE)",
        "graph.browser(CODE)",
        "graph.sql('cdm')",
        "graph.omop_concepts([201826])",
        "graph.space()",
        "graph.search(TEXT)",
        "graph.place(TEXT)",
        "graph.map([TEXT], 'ICD10CM')",
        "kg.Space.open(RUN)",
        "space.vectors(CODE)",
        "space.embed(TEXT)",
        "space.distance(CODE, PART)",
        "space.search(TEXT)",
        "space.place(TEXT)",
        "space.pool(TABLE)",
    ),
    *_once(
        "space.torch_embedding()",
        "space.save(OUT)",
        "kg.fetch('ccs', OUT)",
        "kg.read_records(VISITS)",
        "kg.train(CLINIC)",
        "graph.vectors()",
        "graph.save_vectors(OUT)",
        "graph.to_pyg(under=PART)",
        "graph.to_networkx()",
        "graph.plot(PART, 500)",
        "graph.analyze(FEW, out=OUT)",
        "graph.evaluate_relations(recipe='default', under=PART, epochs=2, out=OUT)",
        "graph.evaluate_patients(VISITS, task='mortality', run=RUN, method='multi_hot', out=OUT)",
        "graph.train(name=TRIAL, under=PART, epochs=2, publish=False)",
    ),
]

# The demo is asked about its own corpus, since a load takes that and its vectors away.
_CORPUS = [
    Row("graph.load(VISITS, corpus='visits')", once=True, graph="everything"),
    *_quick("kg suggest CODE --corpus CORPUS", "graph.suggest(CODE, CORPUS)", *_OF_CORPORA),
    Row("graph.load(VISITS, corpus='visits')", once=True, graph="demo"),
    *_once("graph.unload('visits')"),
]

_DECISIONS = _once(
    "kg load DECISIONS --system ICD10CM",
    "kg export mappings OUT.sssom.tsv --yes",
    "kg export mappings OUT.json --yes",
    "graph.save_mappings(f'{OUT}.sssom.tsv')",
    "kg unload decisions --yes",
)

_CODE_SETS = [
    *_once("kg codeset make SET ICD10CM:I50", "kg codeset add SET ICD10CM:I42.6-I42.8"),
    *_quick(
        "kg codeset exclude SET I50.8",
        "kg codeset show SET",
        "kg codeset propose SET",
        "kg codeset propose SET --out SHEET",
        "kg codeset review SET SHEET",
        "kg codeset update SET",
        "graph.add_to_codeset(SET, 'ICD10CM:I42.6-I42.8')",
        "graph.exclude_from_codeset(SET, 'I50.8')",
        "graph.codeset_members(SET)",
        "graph.propose_for_codeset(SET)",
        "graph.review_codeset(SET, SHEET)",
        "graph.update_codeset(SET)",
        "kg codeset compare SET SET",
        "kg codeset translate SET --system phecode",
        "kg codeset export SET OUT.sql",
        "graph.compare_codeset(SET, SET)",
        "graph.translate_codeset(SET, 'PHECODE')",
        "graph.export_codeset(SET, f'{OUT}.json')",
        "kg codeset apply SET VISITS",
        "graph.apply_codeset(SET, VISITS)",
    ),
    *_once("graph.make_codeset(f'{OUT}.codeset', 'ICD10CM:I50')"),
]

PARTS = {
    "making": _MAKING,
    "queries": _quick(*(name for name in shipped_queries() if name not in _OF_CORPORA)),
    "methods": _METHODS,
    "commands": _COMMANDS,
    "code sets": _CODE_SETS,
    "publishing": _once("kg publish RUN", "graph.publish(RUN)"),
    "decisions": _DECISIONS,
    "corpus": _CORPUS,
    "loading": _once("kg load CLINIC --system Clinic", "kg unload clinic --yes"),
    "server": _once("kg db dump DUMP", "kg db restore DUMP --yes", "kg db stop", "kg db start"),
}
"""In the order in which they run. Those that change the graph come after those that ask it."""

SEQUENCES = "making", "code sets", "decisions", "corpus", "loading", "server"
"""The parts whose rows depend on one another, and so run all or not at all."""
