"""PheCode 1.2, which groups ICD codes into phenotypes."""

from kg.terminology.code_system import CodeSystem
from kg.terminology.systems._rules import LEVEL_BY_DOT, before_dot, by_subcategory

PHECODE = CodeSystem(
    "PHECODE",
    pattern=r"(\d{3}|1[01]\d\d)(\.\d{1,2})?",
    example="008.5",
    domain="diagnosis",
    level=LEVEL_BY_DOT,
    decimal_hierarchy=True,
    block=before_dot,
    grouper=True,
    multi_group=True,
    variant_group=by_subcategory("PHECODE"),
    trained=False,  # it is the paper's unseen test
    stem=r"1[01]\d\d$|\d{3}",
    zero_padded=True,
)
