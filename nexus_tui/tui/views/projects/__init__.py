"""The Projects tab, and its panels."""
