"""The WHO's Anatomical Therapeutic Chemical classification of drugs."""

from kg.terminology.code_system import CodeSystem, Levels

ATC = CodeSystem(
    "ATC",
    pattern=r"[A-Z](\d\d([A-Z]([A-Z](\d\d)?)?)?)?",
    example="A10BA02",
    domain="drug",
    preferred=True,
    level=Levels({1: ".", 2: "...", 3: "....", 4: "....."}),
    prefix_hierarchy=True,
    block=lambda code: code[:4],
    # A substance has a code for each route or use.
    variant_group=lambda code, name: f"ATC {name.casefold()}" if name else f"ATC:{code}",
    fhir_uri="http://www.whocc.no/atc",
    omop_vocabulary="ATC",
)
