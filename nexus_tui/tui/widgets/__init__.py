"""The few widgets that every view is drawn with."""
