import pytest

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.config.user_config import read_config


def test_settings_are_read_whatever_the_line_ends(project):
    path = project.write(
        "config.toml", '\ufeff[dashboard]\r\ntheme = "light"\r\nascii = true\r\nquiet_minutes = 5'
    )
    assert read_config(path) == Config("light", True, 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('theme = "pink"', "theme cannot be 'pink'"),
        ("them = 1", "no setting them"),
        ("quiet_minutes = 0", "cannot be 0"),
    ],
)
def test_a_mistake_costs_only_its_own_setting(project, line, message):
    config = read_config(project.write("config.toml", f"[dashboard]\nascii = true\n{line}\n"))
    assert (config.ascii, config.theme, config.quiet_minutes) == (True, "auto", 30)
    assert [(message in each.message, each.line) for each in config.findings] == [(True, 3)]


def test_broken_toml_is_a_finding_with_its_line(project):
    (finding,) = read_config(project.write("config.toml", "[dashboard]\ntheme = light\n")).findings
    assert (finding.code, finding.line) == ("config_damaged", 2)


def test_a_workspace_keeps_its_check_under_another_spelling_of_its_folder(tmp_path):
    (tmp_path / "code").mkdir()
    # The link stands in for a file system that ignores case, where no path resolves to the other.
    if not (tmp_path / "Code").exists():
        (tmp_path / "Code").symlink_to("code")
    (tmp_path / "config.toml").write_text(f'[workspaces."{tmp_path}/code"]\ncheck = ["make"]')
    config = read_config(tmp_path / "config.toml")
    assert [config.for_workspace(tmp_path / name).check for name in ("Code", "other")] == [("make",), ()]


def test_fallbacks_form_a_chain_that_ends_and_a_misspelt_one_is_named(tmp_path):
    agents = {"a": "b", "b": "c", "c": "a", "d": "nobody"}
    tables = (f'[agents.{name}]\npreset = "codex"\nfallback = "{other}"\n' for name, other in agents.items())
    (tmp_path / "config.toml").write_text("".join(tables))
    config = read_config(tmp_path / "config.toml")
    assert (config.fallbacks("a"), config.fallbacks("d")) == (("b", "c"), ())
    assert [(each.line, "nobody" in each.message) for each in config.findings] == [(12, True)]
