"""The Runs tab, and the views that it opens."""
