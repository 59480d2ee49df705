"""The machine around us: its programs, its sleep, and the way out of a sandbox."""
