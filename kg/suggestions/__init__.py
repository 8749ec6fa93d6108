"""Suggests concepts that a note probably lacks, and measures how well they are found."""
