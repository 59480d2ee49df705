"""Pure functions and values that turn a snapshot into lines. Nothing here knows Textual."""
