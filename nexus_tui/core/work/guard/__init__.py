"""Notices a result that weakens the tests or the check. It reads a diff, and needs no model."""
