"""Questions to the graph. Nothing here imports torch or polars, so that answers come at once."""
