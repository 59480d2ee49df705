import pytest

from nexus_tui.core.base.config.saving import save_settings
from nexus_tui.core.base.config.user_config import read_config
from nexus_tui.core.base.errors import Error


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, '[runs]\nisolation = "worktree"\n'),
        ("# mine", '# mine\n[runs]\nisolation = "worktree"\n'),
        ("[runs] # two\r\nat_once = 2\r\n", '[runs] # two\r\nat_once = 2\r\nisolation = "worktree"\r\n'),
        ("[runs]\nisolation = 'none' # why\n", "[runs]\nisolation = 'worktree' # why\n"),
        ("runs = { at_once = 2 }\n", 'runs = { at_once = 2, isolation = "worktree"}\n'),
        ("runs.at_once = 2\n", 'runs.at_once = 2\nruns.isolation = "worktree"\n'),
    ],
)
def test_saving_the_isolation_changes_one_line(tmp_path, before, after):
    path = tmp_path / "config.toml"
    if before:
        path.write_bytes(before.encode())
    save_settings(path, ("runs",), {"isolation": "worktree"})
    assert (path.read_bytes().decode(), read_config(path).runs.isolation) == (after, "worktree")


@pytest.mark.parametrize("before", ["agents = 3\n", "[agents.main]\npreset = 'x'\n", "[agents\n"])
def test_a_new_table_never_replaces_what_the_user_wrote(tmp_path, before):
    path = tmp_path / "config.toml"
    path.write_text(before)
    with pytest.raises(Error):
        save_settings(path, ("agents", "main"), {"preset": "codex"}, new=True)
    assert path.read_text() == before


def test_a_value_is_checked_by_its_settings_rule(tmp_path):
    with pytest.raises(Error, match="not the key itself"):
        save_settings(tmp_path / "config.toml", ("judge",), {"api_key_env": "sk-made-up"})
