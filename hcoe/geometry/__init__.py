"""Points and distances: the Poincaré ball, nearest neighbours and maps."""
