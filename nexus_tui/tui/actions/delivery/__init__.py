"""The morning: the report, all that a graph run landed, follow-ups, and pull requests."""
