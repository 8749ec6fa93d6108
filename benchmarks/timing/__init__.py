"""The parts of commands.py: its rows, the graphs that they run on, and the tables of times."""
