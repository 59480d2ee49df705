"""What needs the user, and how they are told."""
