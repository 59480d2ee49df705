"""The Nexus tools."""
