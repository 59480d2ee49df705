"""Puts our hooks and our server into an agent's own settings, checks them, and takes them out."""
