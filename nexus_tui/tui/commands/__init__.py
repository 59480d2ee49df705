"""The table of commands, which of them work on a row, and their keys."""
