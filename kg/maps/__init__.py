"""Poincaré maps of a subtree: its layout, and the pictures."""
