"""What every view is made of: rows, a cursor and a filter."""
