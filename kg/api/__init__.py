"""The facade: what `import kg` gives, and what the commands call."""
