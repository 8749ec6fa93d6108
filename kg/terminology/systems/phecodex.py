"""PhecodeX, the successor of PheCode 1.2."""

from kg.terminology.code_system import CodeSystem
from kg.terminology.systems._rules import LEVEL_BY_DOT, before_dot, by_subcategory

PHECODEX = CodeSystem(
    "PHECODEX",
    pattern=r"[A-Z]{2}_\d{3}(\.\d+)?",
    example="EM_202.2",
    domain="diagnosis",
    level=LEVEL_BY_DOT,
    prefix_hierarchy=True,
    block=before_dot,
    grouper=True,
    multi_group=True,
    variant_group=by_subcategory("PHECODEX"),
    trained=False,  # it would give away PheCode 1.2
    stem=r"[A-Z]{2}_\d{3}",
)
