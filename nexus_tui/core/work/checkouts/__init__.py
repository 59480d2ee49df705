"""The agents' folders, the clean checkouts in which commits are checked, and snapshots."""
