"""Git: where a repository is (`layout`), and the one place that runs the program (`commands`)."""

from nexus_tui.core.base.git.commands import Git, GitFailed, Output
from nexus_tui.core.base.git.layout import (
    NO_BRANCH,
    branch,
    branch_name,
    common_folder,
    git_folder,
    head,
    is_checking_out,
    loose_ref,
    mark_pooled,
    pooled,
    top_level,
    worktrees,
)
