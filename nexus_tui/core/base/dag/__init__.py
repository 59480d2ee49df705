"""Tasks as a graph of dependencies."""
