"""Starts queued runs and sees each turn through, with no daemon."""
