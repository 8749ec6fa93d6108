"""The WHO's Anatomical Therapeutic Chemical classification of drugs."""

from kg.terminology.code_system import CodeSystem

ATC = CodeSystem(
    "ATC",
    pattern=r"[A-Z](\d\d([A-Z]([A-Z](\d\d)?)?)?)?",
    example="A10BA02",
    domain="drug",
    preferred=True,
    level=lambda code: {1: 1, 3: 2, 4: 3, 5: 4}.get(len(code), 5),
    prefix_hierarchy=True,
    # A substance has a code for each route or use.
    variant_group=lambda code, name: f"ATC {name.casefold()}" if name else f"ATC:{code}",
    fhir_uri="http://www.whocc.no/atc",
    omop_vocabulary="ATC",
)
