"""The ICD-10 Procedure Coding System. A table has three characters, and a code seven."""

from kg.terminology.code_system import CodeSystem, Levels
from kg.terminology.systems._rules import by_subcategory, without_side_or_encounter

ICD10PCS = CodeSystem(
    "ICD10PCS",
    pattern=r"[0-9A-HJ-NP-Z]{3}([0-9A-HJ-NP-Z]{4})?",
    example="0016070",
    domain="procedure",
    preferred=True,
    level=Levels({4: "..."}),
    prefix_hierarchy=True,
    block=lambda code: code[:3],
    path_grouper="CCSPR",
    variant_key=without_side_or_encounter,
    variant_group=by_subcategory("ICD10PCS"),
    zero_padded=True,
    fhir_uri="http://www.cms.gov/Medicare/Coding/ICD10",
    omop_vocabulary="ICD10PCS",
)
