"""Durable work in the user's `work.db`: tasks, runs and their judge, projects, notes and automations."""
