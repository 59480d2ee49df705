import pytest

from nexus_tui.core.base.config.user_config import read_config, set_isolation
from nexus_tui.core.base.errors import InvalidInput


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, '[runs]\nisolation = "worktree"\n'),
        ("# mine", '# mine\n[runs]\nisolation = "worktree"\n'),
        ("[runs] # two\r\nat_once = 2\r\n", '[runs] # two\r\nisolation = "worktree"\r\nat_once = 2\r\n'),
        ("[runs]\nisolation = 'none' # why\n", '[runs]\nisolation = "worktree" # why\n'),
        ("runs.at_once = 2\n", 'runs.isolation = "worktree"\nruns.at_once = 2\n'),
    ],
)
def test_saving_the_isolation_changes_one_line(tmp_path, before, after):
    path = tmp_path / "config.toml"
    if before:
        path.write_bytes(before.encode())
    set_isolation(path, "worktree")
    assert (path.read_bytes().decode(), read_config(path).runs.isolation) == (after, "worktree")


def test_an_inline_table_is_left_to_the_user(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text("runs = { at_once = 2 }\n")
    with pytest.raises(InvalidInput, match="yourself"):
        set_isolation(path, "none")
    assert path.read_text() == "runs = { at_once = 2 }\n"
