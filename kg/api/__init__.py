"""The facade: what `import kg` gives, and what the commands call.

Its methods import their library when they run, so that a query never waits for torch or polars.
"""
