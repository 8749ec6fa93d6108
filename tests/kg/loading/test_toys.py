"""One new file adds a code system or an edge type, and harms no graph that was stored before."""

import json

import pytest

from tests import toys
from tests.encoders import write_checkpoint
from tests.extended import run_extended
from tests.helpers import ROOT


def test_the_toys_pass_all_their_checks(graph, tmp_path):
    toys.store_before(graph, tmp_path)
    write_checkpoint(tmp_path / "encoder")
    program = (
        f"import pathlib, sys; sys.path.append({str(ROOT)!r})\n"
        "from tests.toys import run_checks; run_checks(pathlib.Path.cwd())"
    )
    faults = json.loads(run_extended(tmp_path, toys.FILES, program))
    assert faults.keys() == toys.CHECKS.keys()
    assert not any(faults.values()), "\n".join(filter(None, faults.values()))


@pytest.mark.parametrize(("name", "problem"), [("count", "is int elsewhere"), ("end", "reserved")])
def test_a_property_whose_name_is_taken_is_an_error_on_import(tmp_path, name, problem):
    toy = f"from kg.terminology.edge_type import EdgeType\nTOY = EdgeType('TOY', {{{name!r}: str}})"
    with pytest.raises(AssertionError, match=problem):
        run_extended(tmp_path, {"kg/terminology/edges/toy.py": toy}, "import kg.terminology.edges")
