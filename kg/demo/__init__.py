"""The demo: real ICD-10-CM and CCS chapters, with a small model-written sample of the rest."""
