"""What a panel can list. The dashboard needs this before its first paint, so it imports nothing."""

PANEL_COLUMNS = {
    "tasks": ("title", "phase", "state", "id", "priority", "project", "milestone"),
    "runs": ("title", "status", "verdict", "id", "agent"),
    "nexus": ("title", "state", "owner", "id"),
    "issues": ("title", "status", "id", "decision"),
    "changes": ("name", "progress", "valid", "finished"),
    "notes": ("title", "status", "id", "project", "pinned"),
    "findings": ("message", "severity", "code"),
}
