"""Small corpora for the tests, and their counts by brute force."""

import math
import random
from collections import Counter, defaultdict
from itertools import combinations

from kg.cooccurrence.corpus import Corpus
from kg.loading.load import new_sources
from kg.readers.inputs import read_inputs


def written(folder, name, *lines):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def notes_in(*paths, system=None, **choices):
    corpus = Corpus("ward", **{"min_count": 1, **choices})
    return read_inputs(paths, system=system, notes=corpus).notes


def held(notes):
    """Each note's ids, sorted, as are the notes."""
    rows = range(len(notes.documents))
    return sorted(sorted(notes.ids.gather(notes.concepts_of(row))) for row in rows)


def counted(*paths, system=None, **choices):
    corpus = Corpus("ward", **{"min_count": 1, **choices})
    return new_sources(read_inputs(paths, system=system, notes=corpus), {})[1][-1]


def edges_of(reading, stratum="all"):
    rows = reading.statements.edges.filter(stratum=stratum).select("start", "end", "count", "npmi")
    return {(start, end): (count, round(npmi, 9)) for start, end, count, npmi in rows.iter_rows()}


def brute_force(notes, min_count=1):
    """The count and NPMI of each pair that enough patients have, from (patient, concepts)."""
    alone = Counter(concept for _, concepts in notes for concept in set(concepts))
    holders = defaultdict(list)
    for patient, concepts in notes:
        for pair in combinations(sorted(set(concepts)), 2):
            holders[pair].append(patient)

    def npmi(a, b):
        joint, x, y = (count / len(notes) for count in (len(holders[a, b]), alone[a], alone[b]))
        return 1 if joint == 1 else round(math.log(joint / x / y) / -math.log(joint), 9)

    return {
        pair: (len(patients), npmi(*pair))
        for pair, patients in holders.items()
        if len(set(patients)) >= min_count
    }


def shown_in_strata(notes):
    """For `topical` notes, each stratum's pairs but those of which the other hides a count."""
    halves = {"early": notes[::2], "late": notes[1::2]}
    shown = {"all": brute_force(notes, 5)}
    for own, other in (("early", "late"), ("late", "early")):

        def tells(*ids, rest=halves[other]):
            return 0 < sum(set(ids) <= set(held) for _, held in rest) < 5

        pairs = brute_force(halves[own], 5).items()
        shown[own] = {(a, b): v for (a, b), v in pairs if not (tells(a, b) or tells(a) or tells(b))}
    return shown


def topical(folder, patients=60):
    """Notes that each keep to one of six topics, of six codes each, and the hierarchy of those.

    A patient has an early and a late note on one topic. Returns the notes as (patient, ids), with
    the early ones at even positions. Only Mr Secret has WARD:rare, and WARD:0.0 with WARD:5.5.
    """
    chance, notes = random.Random(0), []
    topics = ["heart", "lung", "kidney", "liver", "brain", "skin"]
    kinds = ["pain", "failure", "scan", "biopsy", "repair", "<b>&$x$"]
    names = [f"T{t},{topic},root" for t, topic in enumerate(topics)]
    names += [f"{t}.{k},{topics[t]} {kinds[k]},T{t}" for t in range(6) for k in range(6)]
    written(folder, "codes.csv", "code,name,parent", "root,all,", "rare,oddity,root", *names)
    lines = ["note_id,subject_id,hadm_id,charttime,admittime,dischtime,code,span"]
    for patient in range(patients):
        for day in (2, 10):
            codes = [f"{patient % 6}.{kind}" for kind in chance.sample(range(6), 4)]
            codes += ["0.0", "5.5", "rare"] * (patient == 0)
            notes.append((patient, [f"WARD:{code}" for code in codes]))
            note = f"note-{patient}-{day},who-{patient},stay-{patient},2150-03-{day:02} 09:17"
            lines += [f"{note},2150-03-01 08:00,2150-03-11 08:00,{c},Mr Secret" for c in codes]
    written(folder, "notes.csv", *lines)
    return notes
