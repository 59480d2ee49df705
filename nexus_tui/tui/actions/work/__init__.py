"""Commands on durable tasks and their runs."""
