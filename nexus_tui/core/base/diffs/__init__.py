"""The differences between two texts, and the files and lines of a diff."""
