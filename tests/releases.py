"""Writes small, model-written SNOMED CT releases and Athena downloads."""

from itertools import count

ROOT, DISEASE, KIDNEY = "138875005", "64572001", "90708001"
DIABETES, DIABETIC_KIDNEY, OLD = "73211009", "127013003", "44054006"

FSN, SYNONYM, IS_A = "900000000000003001", "900000000000013009", "116680003"
INFERRED, STATED = "900000000000011006", "900000000000010007"
US, BRITISH = "900000000000509007", "900000000000508004"
PREFERRED, ACCEPTABLE = "900000000000548007", "900000000000549004"
WHO_MAP, CM_MAP, SAME_AS = "447562003", "6011000124106", "900000000000527005"

_MEMBER = "refsetId referencedComponentId"
# Each file's columns and rows. A row has its id, and then its values from 2020, from 2024, or both.
_RF2 = {
    "Terminology/sct2_Concept_{view}": (
        "definitionStatusId",
        [(key, "1 0", None) for key in (ROOT, DISEASE, KIDNEY, DIABETES)]
        + [(DIABETIC_KIDNEY, None, "1 0"), (OLD, "1 0", "0 0")],
    ),
    "Terminology/sct2_Description_{view}-en": (
        "conceptId languageCode typeId term",
        [
            ("1000011", f"1 {ROOT} en {FSN} Everything~(root)", None),
            ("1000021", f"1 {DISEASE} en {FSN} Any~disease~(disorder)", None),
            ("1000031", f"1 {KIDNEY} en {FSN} Kidney~(renal)~disease~(disorder)", None),
            ("1000032", f"1 {KIDNEY} en {SYNONYM} Kidney~oedema", None),
            ("1000033", f"1 {KIDNEY} en {SYNONYM} Kidney~edema", None),
            ("1000041", f"1 {DIABETES} en {FSN} Diabetes~(disorder)", None),
            ("1000042", f'1 {DIABETES} en {SYNONYM} "Sugar', None),
            ("1000043", f"1 {DIABETES} en {SYNONYM} Sweets", f"0 {DIABETES} en {SYNONYM} Sweets"),
            ("1000044", f"1 {DIABETES} en {SYNONYM} NA", None),
            ("1000051", None, f"1 {DIABETIC_KIDNEY} en {FSN} Diabetic~kidney~(disorder)"),
            ("1000061", f"1 {OLD} en {FSN} Old~diabetes~(disorder)", None),
        ],
    ),
    "Terminology/sct2_Relationship_{view}": (
        "sourceId destinationId typeId characteristicTypeId",
        [
            ("2000011", f"1 {DISEASE} {ROOT} {IS_A} {INFERRED}", None),
            ("2000021", f"1 {KIDNEY} {DISEASE} {IS_A} {INFERRED}", None),
            ("2000031", f"1 {DIABETES} {DISEASE} {IS_A} {INFERRED}", None),
            ("2000041", None, f"1 {DIABETIC_KIDNEY} {KIDNEY} {IS_A} {INFERRED}"),
            ("2000051", None, f"1 {DIABETIC_KIDNEY} {DIABETES} {IS_A} {INFERRED}"),
            ("2000061", *(f"{n} {OLD} {DIABETES} {IS_A} {INFERRED}" for n in "10")),
            ("2000071", *(f"{n} {DIABETES} {KIDNEY} {IS_A} {INFERRED}" for n in "10")),
            ("2000081", f"1 {KIDNEY} {DIABETES} 363698007 {INFERRED}", None),
        ],
    ),
    "Terminology/sct2_StatedRelationship_{view}": (
        "sourceId destinationId typeId characteristicTypeId",
        [("3000011", f"1 {KIDNEY} {ROOT} {IS_A} {STATED}", None)],
    ),
    "Terminology/sct2_RelationshipConcreteValues_{view}": (
        "sourceId value typeId characteristicTypeId",
        [("4000011", f"1 {KIDNEY} #2 {IS_A} {INFERRED}", None)],
    ),
    "Refset/Language/der2_cRefset_Language{view}-en": (
        f"{_MEMBER} acceptabilityId",
        [
            ("l1", f"1 {BRITISH} 1000032 {PREFERRED}", None),
            ("l2", f"1 {US} 1000033 {PREFERRED}", None),
            ("l3", f"1 {US} 1000031 {PREFERRED}", None),
            ("l4", f"1 {US} 1000042 {PREFERRED}", f"1 {US} 1000042 {ACCEPTABLE}"),
        ],
    ),
    "Refset/Content/der2_cRefset_Association{view}": (
        f"{_MEMBER} targetComponentId",
        [("a1", None, f"1 {SAME_AS} {OLD} {DIABETES}")],
    ),
    "Refset/Map/der2_iisssccRefset_ExtendedMap{view}": (
        f"{_MEMBER} mapGroup mapRule mapTarget",
        [
            ("m1", f"1 {WHO_MAP} {DIABETES} 1 TRUE E14.9", None),
            ("m2", None, f"1 {WHO_MAP} {DIABETIC_KIDNEY} 1 TRUE E14.2"),
            ("m3", None, f"1 {WHO_MAP} {DIABETIC_KIDNEY} 2 TRUE N08.3"),
            ("m4", f"1 {WHO_MAP} {DISEASE} 1 TRUE ", None),
            ("m5", f"1 {CM_MAP} {DIABETES} 1 IFA~248152002~|~Female~| O24.919", None),
            ("m6", f"1 {CM_MAP} {DIABETES} 1 OTHERWISE~TRUE E11.9", None),
            ("m7", f"1 {CM_MAP} {KIDNEY} 1 TRUE S37.009?", None),
        ],
    ),
}


def write_rf2(folder, view="Snapshot", year=2024):
    """The release as of 2020 or of 2024. A Full one has its latest rows first."""
    for name, (columns, components) in _RF2.items():
        lines = ["\t".join(["id", "effectiveTime", "moduleId", "active", *columns.split()])]
        for key, *states in components:
            dated = [(y, s) for y, s in zip((2020, 2024), states, strict=True) if s and y <= year]
            for when, state in dated[::-1][: None if view == "Full" else 1]:
                line = f"{key} {when}0101 900000000000207008 {state}"
                lines.append(line.replace(" ", "\t").replace("~", " "))
        path = folder / view / f"{name.format(view=view)}_INT_{year}0101.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\r\n".join(lines) + "\r\n", encoding="utf-8")
    return folder


_ATHENA_CONCEPTS = [
    ("Any disease", "SNOMED", DISEASE, ""),
    ('"Sugar diabetes', "SNOMED", DIABETES, ""),
    ("Old diabetes", "SNOMED", OLD, "U"),
    ("Type 2 diabetes", "ICD10CM", "E11", ""),
    ("With kidney damage", "ICD10CM", "E11.2", ""),
    ("With nephropathy", "ICD10CM", "E11.21", ""),
    ("Check of a shunt", "ICD9Proc", "00.20", ""),
    ("Medical and surgical", "ICD10PCS", "0", ""),
    ("metformin", "RxNorm", "6809", ""),
    ("metformin tablet", "RxNorm", "861007", ""),
]
_ATHENA_LINKS = [
    (2, 1, "Is a", ""),
    (1, 2, "Subsumes", ""),
    (1, 2, "Is a", "D"),
    (6, 4, "Is a", ""),
    (6, 5, "Is a", ""),
    (6, 2, "Maps to", ""),
    (2, 2, "Maps to", ""),
    (3, 2, "Concept replaced by", ""),
    (10, 9, "Is a", ""),
]


def write_athena(folder):
    keys = count(1)
    tables = {
        "CONCEPT": (
            "concept_id concept_name vocabulary_id concept_code invalid_reason",
            [(next(keys), *row) for row in _ATHENA_CONCEPTS],
        ),
        "CONCEPT_RELATIONSHIP": (
            "concept_id_1 concept_id_2 relationship_id invalid_reason",
            _ATHENA_LINKS,
        ),
        "CONCEPT_SYNONYM": (
            "concept_id concept_synonym_name language_concept_id",
            [(2, "Diabetes", 4180186), (2, "Zuckerkrankheit", 4182504), (9, "Metformine", 4180186)],
        ),
        "VOCABULARY": ("vocabulary_id vocabulary_version", [("None", "v5.0 27-FEB-25")]),
        "DOMAIN": ("domain_id domain_name", [("Drug", "Drug")]),
    }
    folder.mkdir(exist_ok=True)
    for name, (header, rows) in tables.items():
        lines = ["\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]]
        (folder / f"{name}.csv").write_text("".join(lines), encoding="utf-8")
    return folder
