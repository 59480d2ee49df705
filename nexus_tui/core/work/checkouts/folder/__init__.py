"""One checkout on disk: filling it, giving it a git of its own, and reading its files back."""
