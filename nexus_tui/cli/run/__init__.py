"""`run` and `report`."""
