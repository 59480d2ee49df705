"""OpenSpec roots: specs and the changes proposed to them, shared with the `openspec` program."""
