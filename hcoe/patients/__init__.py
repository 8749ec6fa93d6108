"""Patient-level prediction from pooled codes. Patients and codes are numbers here."""
