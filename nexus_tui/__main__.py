"""Makes `python -m nexus_tui` the same as `nexus-tui`."""

from nexus_tui.cli.entry import script

raise SystemExit(script())
