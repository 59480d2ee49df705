"""Reads the files into snapshots, and keeps those current."""
