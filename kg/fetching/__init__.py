"""Gets the open sources from their publishers, or from the installed packages."""
