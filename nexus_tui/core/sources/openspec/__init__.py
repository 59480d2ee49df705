"""OpenSpec's changes as a source of tasks."""
