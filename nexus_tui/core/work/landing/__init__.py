"""The merge queue: moves branches to accepted work, and takes that back."""
