"""The 11 tools of nexus-core 0.12, in the order in which they are listed."""

from nexus_tui.tools.nexus import plans, records, tasks

TOOLS = (*plans.TOOLS, *tasks.TOOLS, *records.TOOLS)
