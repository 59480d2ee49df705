"""`nexus-tui plan`."""
