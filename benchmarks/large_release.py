"""Time and memory of `kg load` on generated SNOMED CT releases, one ten times the other.

    python benchmarks/large_release.py [ACTIVE_CONCEPTS]

The releases are Snapshots with about the International Edition's rows for each concept.
"""

import random
import sys
import tempfile
import uuid
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from scratch import measure, print_table, scratch_graph, wipe

from kg.terminology.codes import passes_verhoeff

RETIRED_PER_ACTIVE = 0.4
FSN, SYNONYM = "900000000000003001", "900000000000013009"
INFERRED, PREFERRED, ACCEPTABLE = "900000000000011006", "900000000000548007", "900000000000549004"
MEMBER = "refsetId referencedComponentId"
FILES = {
    "sct2_Concept_Snapshot": "definitionStatusId",
    "sct2_Description_Snapshot-en": "conceptId languageCode typeId term caseSignificanceId",
    "sct2_Relationship_Snapshot": (
        "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId"
    ),
    "der2_cRefset_LanguageSnapshot-en": f"{MEMBER} acceptabilityId",
    "der2_cRefset_AssociationSnapshot": f"{MEMBER} targetComponentId",
    "der2_iisssccRefset_ExtendedMapSnapshot": (
        f"{MEMBER} mapGroup mapPriority mapRule mapAdvice mapTarget"
    ),
}


def concept_id(number: int) -> str:
    stem = f"{1_000_000 + number}00"
    return next(stem + digit for digit in "0123456789" if passes_verhoeff(stem + digit))


def generate(folder: Path, active: int) -> int:
    """Write a release, and return its number of rows."""
    chance, serial, rows = random.Random(0), count(10**9), count()
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=8)) for _ in range(20_000)]
    ids = [concept_id(number) for number in range(round(active * (1 + RETIRED_PER_ACTIVE)))]
    with ExitStack() as stack:
        files = [stack.enter_context((folder / f"{n}_INT_20260101.txt").open("w")) for n in FILES]
        for file, columns in zip(files, FILES.values(), strict=True):
            print(
                "id", "effectiveTime", "active", "moduleId", *columns.split(), sep="\t", file=file
            )
        concepts, terms, relationships, languages, associations, maps = files

        def row(file, key, in_force, *cells):
            key = key or str(uuid.UUID(int=chance.getrandbits(128)))
            cells = (key, "20260101", str(int(in_force)), "900000000000207008", *cells)
            file.write("\t".join(cells) + "\r\n")
            next(rows)

        def relate(source, target, kind, in_force):
            row(
                relationships, str(next(serial)), in_force, source, target, "0", kind, INFERRED, "0"
            )

        for number, concept in enumerate(ids):
            in_use = number < active
            row(concepts, concept, in_use, "900000000000074008")
            for position in range(chance.choice((2, 3, 4, 4))):
                key, term = str(next(serial)), " ".join(chance.choices(words, k=4))
                kind, term = (SYNONYM, term) if position else (FSN, f"{term} (disorder)")
                row(terms, key, position < 3, concept, "en", kind, term, "900000000000448009")
                for dialect in ("900000000000509007", "900000000000508004"):
                    row(
                        languages, "", True, dialect, key, PREFERRED if position < 2 else ACCEPTABLE
                    )
            for _ in range(chance.choice((1, 1, 2, 2, 2)) if number else 0):
                relate(
                    concept,
                    ids[chance.randrange(number // 3, number // 2 + 1)],
                    "116680003",
                    in_use,
                )
            for _ in range(5):
                relate(concept, chance.choice(ids), "363698007", in_use and chance.random() < 0.4)
            if not in_use:
                row(
                    associations,
                    "",
                    True,
                    "900000000000526001",
                    concept,
                    ids[chance.randrange(active)],
                )
            elif chance.random() < 0.4:
                target = f"{chance.choice('EIJKMN')}{chance.randrange(1000) / 10:04.1f}"
                row(maps, "", True, "447562003", concept, "1", "1", "TRUE", "ALWAYS", target)
    return next(rows)


def main() -> None:
    largest = int(sys.argv[1]) if sys.argv[1:] else 370_000
    table = []
    with scratch_graph() as graph:
        for active in (largest // 10, largest // 10, largest):  # the first warms the server up
            with tempfile.TemporaryDirectory() as folder:
                rows = generate(Path(folder), active)
                wipe(graph)
                taken, (own, _, both), report = measure("load", folder)
            snomed = report["concepts"]["SNOMED"]
            if snomed["total"] - snomed["retired"] != active:
                sys.exit(f"Expected {active:,} active concepts, and got {snomed}.")
            table.append((active, rows, round(taken), f"{own:.1f}", f"{both:.1f}"))
    print_table(("Active concepts", "Rows", "Seconds", "GB, `kg`", "GB, with Neo4j"), table[1:])


if __name__ == "__main__":
    main()
