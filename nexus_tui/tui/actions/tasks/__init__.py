"""The keys of a task's row. Each takes a task of the Nexus plan and one of `work.db` alike."""
