"""Readers of annotated notes and coded visits. These files hold patient data."""
