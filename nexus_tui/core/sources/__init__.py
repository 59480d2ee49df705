"""Where a task comes from."""
