"""AHRQ's Clinical Classifications Software for diagnoses. M3 and M3.3 are above 50."""

from kg.terminology.code_system import CodeSystem, Levels

CCSDX = CodeSystem(
    "CCSDX",
    pattern=r"M[1-9]\d?(\.[1-9]\d?)?|[1-9]\d{0,3}",
    example="50",
    aliases=("CCS",),
    domain="diagnosis",
    level=Levels({1: "M[^.]*", 2: "M.*", 3: ".*"}),
    grouper=True,
)
