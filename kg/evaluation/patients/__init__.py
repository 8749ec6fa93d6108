"""`kg evaluate patients`: a cohort's codes in the graph, the methods, and the report."""
