"""The OpenSpec commands as JSON documents, for the command line and the MCP tools alike."""
