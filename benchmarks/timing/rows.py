"""What is timed. A row's text is both what runs and its title. `Setting` has the capitals."""

from dataclasses import dataclass

from kg.common.cypher import shipped_queries


@dataclass(frozen=True)
class Row:
    """A command line, a Python expression or the name of a shipped query.

    Attributes:
        slow: Whether it is timed only once.
        changes: Whether it changes the graph or stops the server. Those come last, once each.
        remark: Follows the text in its title.
        graph: The only one that it runs on.
    """

    text: str
    slow: bool = False
    changes: bool = False
    remark: str = ""
    graph: str | None = None

    @property
    def once(self) -> bool:
        return self.slow or self.changes


def _quick(*texts: str) -> list[Row]:
    return [Row(text) for text in texts]


def _slow(*texts: str) -> list[Row]:
    return [Row(text, slow=True) for text in texts]


def _changing(*texts: str) -> list[Row]:
    return [Row(text, changes=True) for text in texts]


MAKING = [
    Row("kg db start", changes=True, remark=", in a new home"),
    Row("kg demo", changes=True, graph="demo"),
    Row("kg load DATA", changes=True, graph="everything"),
    Row("kg load DATA", changes=True, graph="everything", remark=" again, unchanged"),
    Row("kg db purge", changes=True),
    Row("kg train --name default", changes=True, remark=", with publishing"),
]

COMMANDS = [
    *_quick(
        "kg db status",
        "kg status",
        "kg runs",
        "kg show CODE",
        "kg show metformin",
        "kg related CODE",
        "kg related CODE --system ATC",
        "kg query ancestors --param id=CODE",
        "kg expand CODE",
        "kg browse CODE --json",
        "kg search TEXT",
        "kg place TEXT",
        "kg suggest CODE --corpus CORPUS",
    ),
    *_slow(
        "kg fetch ccs --to OUT",
        "kg plot PART --out OUT.png",
        "kg analyze VISITS --out OUT",
        "kg evaluate relations --recipe default --under PART --epochs 2 --out OUT",
        "kg evaluate patients VISITS --task mortality --run RUN --method multi_hot --out OUT",
        "kg export graph OUT.pt",
        "kg export vectors OUT.parquet",
    ),
    *_changing(
        "kg publish RUN",
        "kg load CLINIC --system Clinic",
        "kg unload clinic --yes",
        "kg db dump DUMP",
        "kg db restore DUMP --yes",
        "kg db stop",
        "kg db start",
    ),
]

METHODS = [
    *_quick(
        "kg.open().close()",
        "graph.status()",
        "graph.runs()",
        "graph.find(CODE)",
        "graph.find('metformin')",
        "graph.concept(CODE)",
        "graph.related(CODE)",
        "graph.cypher('ancestors', id=CODE)",
        "graph.expand(CODE)",
        "graph.browser(CODE)",
        "graph.space()",
        "graph.search(TEXT)",
        "graph.place(TEXT)",
        "graph.suggest(CODE, CORPUS)",
        "kg.Space.open(RUN)",
        "space.vectors(CODE)",
        "space.embed(TEXT)",
        "space.distance(CODE, PART)",
        "space.search(TEXT)",
        "space.place(TEXT)",
        "space.pool(TABLE)",
    ),
    *_slow(
        "space.torch_embedding()",
        "space.save(OUT)",
        "kg.fetch('ccs', OUT)",
        "kg.read_records(VISITS)",
        "kg.train(CLINIC)",
        "graph.vectors()",
        "graph.save_vectors(OUT)",
        "graph.to_pyg()",
        "graph.to_networkx()",
        "graph.plot(PART, 500)",
        "graph.analyze(VISITS, out=OUT)",
        "graph.evaluate_relations(recipe='default', under=PART, epochs=2, out=OUT)",
        "graph.evaluate_patients(VISITS, task='mortality', run=RUN, method='multi_hot', out=OUT)",
        "graph.train(name=TRIAL, under=PART, epochs=2, publish=False)",
    ),
    *_changing(
        "graph.publish(RUN)",
        "graph.load(CLINIC, system='Clinic')",
        "graph.unload('clinic')",
    ),
]

QUERIES = _quick(*shipped_queries())

PARTS = {"making": MAKING, "queries": QUERIES, "methods": METHODS, "commands": COMMANDS}
