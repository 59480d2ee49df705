"""Turns file events into snapshots, for the dashboard and the command line."""
