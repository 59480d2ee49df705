"""What belongs to the user alone: drafts, comments and the undo journal."""
