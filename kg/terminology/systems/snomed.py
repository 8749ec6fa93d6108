"""SNOMED CT. A concept's id says nothing of its place, and it may have several parents."""

from kg.terminology.code_system import CodeSystem

SNOMED = CodeSystem(
    "SNOMED",
    pattern=r"[1-9]\d{5,17}",
    example="44054006",
    aliases=("SCT", "SCTID", "SNOMEDCT", "SNOMEDCTUS"),
    verhoeff=True,
    fhir_uri="http://snomed.info/sct",
    omop_vocabulary="SNOMED",
)
