"""Keeps the snapshots of one or more workspaces current, from file events and scans."""
