"""Sets a project up: its root, and the skills that teach its agents the workflow."""
