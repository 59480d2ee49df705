import json
import sys
import tomllib
from pathlib import Path

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions.setup.agents import AGENTS
from nexus_tui.core.sessions.setup.installation import own_program

THEIR_HOOK = '{"hooks": [{"type": "command", "command": "say done"}]}'
THEIRS = {
    "claude": (
        f'{{\n    "model": "opus",\n    "hooks": {{"Stop": [{THEIR_HOOK}], "PreToolUse": []}}\n}}',
        '{"mcpServers":{}}',
    ),
    "codex": (f'{{"hooks": {{"Stop": [{THEIR_HOOK}]}}}}\n', '# 내 설정\r\nmodel = "x" # fast\r\n'),
    "gemini": ('\ufeff{\n\t// Mine\n\t"ui": {"theme": "a"} /* dark */\n}\n',) * 2,
    "opencode": (None, '{\n  // Mine\n  "mcp": {\n    "other": {"type": "remote"},\n  },\n}\n'),
}


@pytest.fixture
def setup(capsys):
    def run(*words, status=0):
        assert main(["setup", *words]) == status
        return "".join(capsys.readouterr())

    return run


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def contents(name):
    return [path.read_bytes().decode() if path.exists() else None for path in AGENTS[name].files()]


def findings(capsys):
    main(["doctor", "--json"])
    return [each["code"] for each in json.loads(capsys.readouterr().out)["status"]]


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize("name", AGENTS)
def test_setup_can_be_repeated_and_removal_restores_every_byte(setup, name, fresh):
    for path, text in zip(AGENTS[name].files(), () if fresh else THEIRS[name], strict=False):
        if text is not None:
            write(path, text)
    before = contents(name)
    assert f"hook {name}" in setup(name, "--dry-run")
    assert contents(name) == before and not Home.find().data.exists()
    setup(name, "--yes")
    after = contents(name)
    assert own_program()[0] in after[0] and "mcp" in after[1]
    assert "set up already" in setup(name, "--yes") and contents(name) == after
    kept = {each.read_bytes().decode() for each in (Home.find().data / "setup").glob("*/*")}
    assert kept == set(before) - {None}
    setup(name, "--remove", "--yes")
    assert contents(name) == before
    assert "no entries of ours" in setup(name, "--remove", "--yes")


def test_removal_keeps_what_the_user_added_since(setup):
    setup("gemini", "--yes")
    path = AGENTS["gemini"].files().hooks
    settings, mine = json.loads(path.read_text()), {"type": "command", "command": "say done"}
    settings["hooks"]["AfterAgent"][0]["hooks"].append(mine)
    write(path, "// Mine\n" + json.dumps({**settings, "ui": 1}))
    setup("gemini", "--remove", "--yes")
    comment, rest = path.read_text().split("\n", 1)
    assert (comment, json.loads(rest)) == ("// Mine", {"hooks": {"AfterAgent": [{"hooks": [mine]}]}, "ui": 1})


def test_nothing_is_written_without_consent_or_if_one_file_is_damaged(setup):
    assert "--yes" in setup("claude", status=1)
    write(AGENTS["claude"].files().servers, '{"a": ')
    assert ".claude.json is not valid JSON at line 1" in setup("claude", "--yes", status=1)
    assert contents("claude") == [None, '{"a": ']


@pytest.mark.parametrize("locked", [".claude.json", "."])
def test_a_read_only_file_or_folder_stops_all_of_it(setup, locked):
    for path in AGENTS["claude"].files():
        write(path, "{}")
    (Path.home() / locked).chmod(0o555)
    assert f"{Path.home() / locked} is read-only" in setup("claude", "--yes", status=1)
    assert contents("claude") == ["{}", "{}"]


def test_opencodes_entry_is_removed_after_a_second_settings_file_has_appeared(setup):
    write(first := AGENTS["opencode"].files().servers, "{}")
    setup("opencode", "--yes")
    write(first.with_suffix(".jsonc"), "{}")
    setup("opencode", "--yes", "--remove")
    assert first.read_text() == "{}"


@pytest.mark.parametrize("command", [sys.executable, "someone-elses"])
def test_a_server_that_the_user_registered_stays_theirs(setup, command):
    entry = {"command": command, "args": ["-m", "nexus_tui", "mcp"] if command == sys.executable else []}
    write(AGENTS["claude"].files().servers, text := json.dumps({"mcpServers": {"nexus": entry}}))
    for words in ((), (), ("--remove",)):
        setup("claude", "--yes", *words)
        assert contents("claude")[1] == text


def test_a_linked_file_stays_a_link_and_the_agents_own_folder_is_followed(setup, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "other"))
    write(tmp_path / "dotfiles/claude.json", "{}")
    write(tmp_path / "other/.claude.json", "{}")
    (tmp_path / "other/settings.json").symlink_to(tmp_path / "dotfiles/claude.json")
    setup("claude", "--yes")
    assert "hook claude" in (tmp_path / "dotfiles/claude.json").read_text()
    assert (tmp_path / "other/settings.json").is_symlink() and not Path.home().exists()


def test_beside_a_nexus_plugin_its_profile_is_offered_and_can_be_taken_back(setup):
    text = '[mcp_servers.nx]\ncommand = "nexus-mcp" # theirs\ndisabled_tools = ["nx_task_add"]\n'
    write(AGENTS["codex"].files().servers, text)

    def servers():
        return tomllib.loads(contents("codex")[1])["mcp_servers"]

    assert "--profile nexus-0.21" in setup("codex", "--yes")
    assert servers()["nx"]["command"] == "nexus-mcp"
    assert servers()["nexus"]["args"][-2:] == ["--tools", "openspec,work"]
    setup("codex", "--yes", "--profile", "nexus-0.21")
    assert "set up already" in setup("codex", "--yes")
    assert servers()["nx"]["args"][-2:] == ["--profile", "nexus-0.21"]
    assert servers()["nx"]["disabled_tools"] == ["nx_task_add"]
    setup("codex", "--remove", "--yes")
    assert contents("codex")[1] == text


def test_another_server_named_nx_is_no_nexus_plugin(setup):
    write(AGENTS["opencode"].files().servers, '{"mcp": {"nx": {"command": ["npx", "nx", "mcp"]}}}')
    assert "Nexus" not in setup("opencode", "--yes")


def test_beside_claude_codes_nexus_plugin_ours_leaves_those_tools_out(setup):
    write(AGENTS["claude"].files().hooks, '{"enabledPlugins": {"claude-nexus@nexus": true}}')
    assert "mcp --tools openspec,work" in setup("claude", "--yes")
    assert "no Nexus plugin" in setup("claude", "--yes", "--profile", "nexus-0.21", status=1)


@pytest.mark.parametrize("fault", ["moved", "edited"])
@pytest.mark.parametrize("name", AGENTS)
def test_doctor_reports_a_stale_setup_until_it_is_repeated(setup, capsys, tmp_path, monkeypatch, name, fault):
    with monkeypatch.context() as patch:
        write(program := tmp_path / "old place/nexus-tui", "")
        program.chmod(0o755)
        patch.setattr(sys, "argv", [str(program)])
        setup(name, "--yes")
    assert findings(capsys) == []
    if fault == "moved":
        program.unlink()
    else:
        path = AGENTS[name].files().hooks
        write(path, path.read_text().replace("Tool", "Other").replace("tool", "other"))
    assert findings(capsys) == ["setup_stale"]
    setup(name, "--yes")
    assert findings(capsys) == []
    assert fault != "moved" or "old place" not in "".join(contents(name))
