"""The `kg` command: each one parses options, calls the library and renders the result."""
