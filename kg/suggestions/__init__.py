"""Concepts that are probably missing from a note, and how well they are found."""
