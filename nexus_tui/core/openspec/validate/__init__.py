"""The rules that specs and changes must meet."""
