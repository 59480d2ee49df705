"""Mechanics that every domain shares. Imports nothing from the rest of the package."""
