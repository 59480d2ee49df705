"""What each tab lists. A view is plain state with a function from a scene to rows."""
