"""GitHub: which repository a remote is (`remotes`), and the one place that runs `gh` (`api`)."""

from nexus_tui.core.base.github.api import GitHub, GitHubFailed
from nexus_tui.core.base.github.remotes import Remote, Repo, connect, named_repo, remotes

__all__ = ["GitHub", "GitHubFailed", "Remote", "Repo", "connect", "named_repo", "remotes"]
