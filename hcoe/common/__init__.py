"""What all of hcoe shares: settings, arrays, progress, checkpoints and files."""
