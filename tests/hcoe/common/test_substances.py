import pytest

from hcoe.common.substances import Substances

NAMES = [
    *("levothyroxine sodium", "levothyroxine sodium and iodine compounds", "metformin"),
    *("hydrocortisone", "hydrocortisone acetate", "tenofovir disoproxil", "tenofovir alafenamide"),
    *("magnesium sulfate", "calcium lactate", "isosorbide dinitrate", "potassium clorazepate"),
]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("Levothyroxine", ["levothyroxine sodium"]),
        ("metformin  HCl", ["metformin"]),
        ("hydrocortisone", ["hydrocortisone"]),
        ("hydrocortisone acetate", ["hydrocortisone acetate"]),
        ("hydrocortisone sodium succinate", ["hydrocortisone"]),
        ("tenofovir", ["tenofovir disoproxil", "tenofovir alafenamide"]),
        ("clorazepate", ["potassium clorazepate"]),
        *((name, []) for name in ("magnesium", "magnesium carbonate", "lactate", "isosorbide", "")),
    ],
)
def test_a_name_finds_its_substance_and_no_other(name, found):
    assert Substances(zip(NAMES, NAMES, strict=True)).called(name) == found
