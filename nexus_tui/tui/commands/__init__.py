"""The commands: how one is declared, where it applies, its keys, and how its handler is found."""
