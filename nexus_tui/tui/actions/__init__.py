"""What each command does. The key map names these functions; each takes the desk."""
