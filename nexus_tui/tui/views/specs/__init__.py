"""The Specs tab, and the views that it opens."""
