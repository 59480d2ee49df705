"""The viewer in which a diff or a set of documents is read and commented on. `spec.py` is the way in."""
