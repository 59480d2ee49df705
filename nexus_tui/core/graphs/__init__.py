"""Graph runs: working through many tasks in the order of their dependencies, with nobody watching."""
