"""Commands on projects, notes, automations and panels."""
