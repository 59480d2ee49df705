"""The OpenSpec commands."""
