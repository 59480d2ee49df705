"""Draft plans: their rows in other views, and their review."""
