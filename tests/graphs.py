"""Small generated graphs, with names to learn from, and features that need no encoder."""

import hashlib
import random
from functools import cache

import networkx as nx
import torch

from hcoe.data.names import Names
from kg.export.pyg import from_network


def exported(edges, nameless=(), names=None, synonyms=None, others=()):
    """`edges` are (child, parent), and `others` (start, end, properties)."""
    network = nx.MultiDiGraph()
    network.add_edges_from(edges, type="IS_A")
    network.add_edges_from(others)
    for node in network:
        name = None if node in nameless else (names or {}).get(node, node)
        terms = (synonyms or {}).get(node, [])
        network.add_node(node, system=node.split(":")[0], synonyms=terms, retired=False, name=name)
    return from_network(network)


@cache
def _word_vector(word):
    seed = int.from_bytes(hashlib.sha256(word.encode()).digest()[:4])
    return torch.randn(48, generator=torch.Generator().manual_seed(seed))


def encode(texts):
    """A bag of whole words: like a real encoder, it knows nothing of a drug's stem."""
    return torch.stack([sum(map(_word_vector, text.split()), torch.zeros(48)) for text in texts])


def names_of(data):
    return Names.of(data, encode)


@cache
def clinic():
    """ICD with CCS and PheCodes, and ATC, in which each class treats one ICD category.

    A code's name has its category's word, and a substance ends in its class's stem.
    """
    rng = random.Random(0)

    def word(length=6):
        return "".join(rng.choices("bcdfghklmnprstvaeiou", k=length))

    edges, others, names, synonyms = [], [], {}, {}

    def add(key, name, parent=None):
        names[key] = name
        if parent:
            edges.append((key, parent))
        return key

    categories = []
    for chapter in range(1, 5):
        top = add(f"CCSDX:M{chapter}", word())
        for part in range(1, 4):
            group = add(f"CCSDX:M{chapter}.{part}", word(), top)
            ccs = add(f"CCSDX:{chapter}{part}", word(), group)
            phecode = add(f"PHECODE:{chapter}{part}0", word())
            for number in range(3):
                category = add(f"ICD10CM:{'ABCD'[chapter - 1]}{part}{number}", word())
                categories.append(category)
                others.append((category, ccs, {"type": "GROUPED_IN", "inferred": True}))
                for digit in range(10):
                    code = add(f"{category}.{digit}", f"{names[category]} {word()}", category)
                    synonyms[code] = [f"{word()} {names[category]}"] if digit % 3 == 0 else []
                    variants = [add(f"{code}{n}", f"{names[code]} {s}", code) for n, s in SIDES]
                    for key in (code, *variants):
                        others.append((key, ccs, {"type": "GROUPED_IN", "inferred": False}))
                        others.append((key, phecode, {"type": "MAPS_TO", "source": "map"}))
    treated = iter(categories)
    for letter in "ABCD":
        top = add(f"ATC:{letter}", word())
        for second in ("01", "02"):
            group = add(top + second, word(), top)
            for third in "AB":
                kind = add(group + third, word(), group)
                for fourth in "AB":
                    klass, stem, category = add(kind + fourth, word(), kind), word(5), next(treated)
                    for number in range(12):
                        drug = add(f"{klass}{number:02}", word(4) + stem, klass)
                        link = {"type": "INDICATED_FOR", "ingredient": names[drug]}
                        others += [(drug, f"{category}.{n}", link) for n in rng.sample(range(4), 2)]
    return exported(edges, names=names, synonyms=synonyms, others=others)


SIDES = [(1, "right"), (2, "left")]


@cache
def polyhierarchy():
    """Each leaf is named after its two parents."""
    rng = random.Random(0)
    inner = [f"Toy:p{number}" for number in range(40)]
    edges = [(key, f"Toy:top{number % 4}") for number, key in enumerate(inner)]
    edges += [(f"Toy:top{number}", "Toy:root") for number in range(4)]
    names = {}
    for number in range(500):
        parents = rng.sample(inner, 2)
        edges += [(f"Toy:leaf{number}", parent) for parent in parents]
        names[f"Toy:leaf{number}"] = " ".join([*(f"of{p[4:]}" for p in parents), f"n{number}"])
    return exported(edges, names=names)
