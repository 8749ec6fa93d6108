"""Training runs: making, keeping and publishing them."""
