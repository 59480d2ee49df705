"""A root as immutable values for a live display, and the reader that makes them."""
