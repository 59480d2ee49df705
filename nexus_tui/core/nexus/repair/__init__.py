"""Mends damaged Nexus files and clears leftovers."""
