"""The tools that agents call, served over MCP and by `nexus-tui call`."""
