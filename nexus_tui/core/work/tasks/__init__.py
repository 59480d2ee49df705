"""The rules of durable tasks, their runs and their waits."""
