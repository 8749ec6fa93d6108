"""What is known of codes, whatever file or database holds them: systems, edges, ids and paths."""
