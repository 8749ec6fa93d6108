"""The diagnoses of ICD-9-CM."""

from kg.terminology.code_system import CodeSystem
from kg.terminology.systems._rules import LEVEL_BY_DOT, TRAILING_X, before_dot, by_subcategory

ICD9CM = CodeSystem(
    "ICD9CM",
    pattern=r"E[089]\d\d(\.\d)?|[V\d]\d\d(\.\d{1,2})?",
    example="008.45",
    aliases=("9", "ICD9"),
    domain="diagnosis",
    level=LEVEL_BY_DOT,
    prefix_hierarchy=True,
    block=before_dot,
    path_grouper="CCSDX",
    variant_group=by_subcategory("ICD9CM"),
    stem=r"(?:E[089]|[V\d])\d\d",
    filler=TRAILING_X,
    zero_padded=True,
    padded_ranges=True,
    fhir_uri="http://hl7.org/fhir/sid/icd-9-cm",
    omop_vocabulary="ICD9CM",
)
