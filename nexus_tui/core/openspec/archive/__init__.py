"""Merges a change into the specs and moves it to the archive."""
