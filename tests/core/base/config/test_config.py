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
