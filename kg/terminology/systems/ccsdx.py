"""AHRQ's Clinical Classifications Software for diagnoses. M3 and M3.3 are above 50."""

from kg.terminology.code_system import CodeSystem

CCSDX = CodeSystem(
    "CCSDX",
    pattern=r"M[1-9]\d?(\.[1-9]\d?)?|[1-9]\d{0,3}",
    example="50",
    aliases=("CCS",),
    domain="diagnosis",
    level=lambda code: 3 if not code.startswith("M") else 2 if "." in code else 1,
    grouper=True,
)
