"""Agents with `live = true`, which ask the user for permission and take messages while they work."""
