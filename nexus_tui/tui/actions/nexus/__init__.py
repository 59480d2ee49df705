"""Commands on the Nexus plan, its tasks and its cycle."""
