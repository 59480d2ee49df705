"""Makes `python -m nexus_tui` the same as `nexus-tui`."""

from nexus_tui.cli.main import script

raise SystemExit(script())
