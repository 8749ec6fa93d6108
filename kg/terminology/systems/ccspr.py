"""AHRQ's Clinical Classifications Software for procedures."""

from dataclasses import replace

from kg.terminology.systems.ccsdx import CCSDX

CCSPR = replace(CCSDX, name="CCSPR", example="44", aliases=(), domain="procedure")
