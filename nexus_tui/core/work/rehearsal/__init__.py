"""Tries the settings in small before a night relies on them, and proposes what they lack."""
