"""The layouts of patients' records. To add one, put a file with its `PatientSource` here."""

from hcoe.common.registry import records_in
from kg.readers.patients.source import PatientSource

SOURCES = records_in(__name__, PatientSource)
