"""Safe reads, writes and locks, and the JSON and YAML formats."""
