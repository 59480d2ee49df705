"""Projects, notes, automations and panels."""
