"""Brings a change whose deltas have fallen behind up to date with the specs."""
