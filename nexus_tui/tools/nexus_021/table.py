"""The 14 tools, in the order in which they are listed."""

from dataclasses import replace

from nexus_tui.tools.nexus_021 import plans, records, tasks

TOOLS = tuple(replace(tool, plain=True) for tool in (*plans.TOOLS, *tasks.TOOLS, *records.TOOLS))
