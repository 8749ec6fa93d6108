"""The relations benchmark: held-out splits, tasks, rules that learn nothing, and baselines."""
