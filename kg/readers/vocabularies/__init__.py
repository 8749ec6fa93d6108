"""One reader for each format of codes, maps and links."""
