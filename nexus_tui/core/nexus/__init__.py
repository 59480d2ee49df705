"""The project's `.nexus/` folder: plans, tasks, history and artifacts, shared with the Nexus server."""
