"""From notes, as sets of concepts, to counts and NPMI. It knows neither files nor Neo4j."""
