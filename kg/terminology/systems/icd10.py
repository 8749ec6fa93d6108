"""The WHO's ICD-10."""

from kg.terminology.code_system import CodeSystem
from kg.terminology.systems._rules import LEVEL_BY_DOT, by_subcategory, icd10_block

ICD10 = CodeSystem(
    "ICD10",
    pattern=r"[A-Z]\d\d(\.\d{1,2})?",
    example="E11.2",
    aliases=("ICD10WHO",),
    domain="diagnosis",
    level=LEVEL_BY_DOT,
    prefix_hierarchy=True,
    block=icd10_block,
    variant_group=by_subcategory("ICD10CM"),  # which has most of its subcategories
    stem=r"[A-Z]\d\d",
    filler=r"(\.?X+[AD]?|[AD])$",  # in England, a last D or A is the dagger or the asterisk
    fhir_uri="http://hl7.org/fhir/sid/icd-10",
    omop_vocabulary="ICD10",
)
