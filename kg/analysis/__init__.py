"""The study of a corpus: how co-occurrence and meaning relate, as tables and one report."""
