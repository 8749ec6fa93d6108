"""What all of kg shares: its folders, output files, templates and Cypher statements."""
