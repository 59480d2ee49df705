"""A run's code: its worktree, its snapshots, and the merge queue that puts it on the user's branch."""
