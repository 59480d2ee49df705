"""The rows of OpenSpec: changes, their parts and deltas, and specs."""
