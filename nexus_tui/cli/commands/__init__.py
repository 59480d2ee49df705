"""One module for each small command."""
