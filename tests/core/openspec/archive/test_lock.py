import fcntl
import os

from nexus_tui.core.openspec.archive import transaction
from nexus_tui.core.openspec.roots import Root


def test_a_look_at_the_moment_of_locking_does_not_leave_the_lock_looking_abandoned(tmp_path, monkeypatch):
    root, real, lookers = Root(tmp_path), transaction.try_lock, []

    def with_a_look_first(descriptor, **how):
        if not lookers:
            looking = os.open(root.archive / transaction.LOCK, os.O_RDONLY)
            fcntl.flock(looking, fcntl.LOCK_SH)
            lookers.append(looking)
            got = real(descriptor, **how)
            os.close(looking)
            return got
        return real(descriptor, **how)

    monkeypatch.setattr(transaction, "try_lock", with_a_look_first)
    with transaction.archive_lock(root):
        assert lookers and not transaction.is_abandoned(root.archive / transaction.LOCK)
