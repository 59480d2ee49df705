from typing import get_args

import pytest

from nexus_tui.core.base.config.settings import AgentConfig, PresetName
from nexus_tui.core.work.agents.presets import PRESETS, command_line
from nexus_tui.core.work.agents.read_only import AgentAnswer, ReadOnlyAgent
from nexus_tui.core.work.agents.restrictions import restrict
from nexus_tui.core.work.store.usage import Usage


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('Here it is:\n```json\n{"a": {"b": 1}}\n```\nEnjoy.', {"a": {"b": 1}}),
        ('Not {"a": 1} but {"a": 2}', {"a": 2}),
        ('Shaped like {"a": …}, so: {"a": 2}', {"a": 2}),
        ('{"tasks": [{"key": "whole"}, {"key": "cut', None),
        ("I only talk", None),
    ],
)
def test_the_value_is_the_last_whole_object(text, value):
    assert AgentAnswer(text, Usage(), "exited", "", "").value == value


@pytest.mark.parametrize(
    ("preset", "granting"),
    [
        ("claude", ("--allowedTools", "Bash", "--dangerously-skip-permissions")),
        ("codex", ("-c", "sandbox_mode=danger-full-access", "--approve-for-me")),
        ("gemini", ("--yolo", "--policy=mine.toml")),
        ("opencode", ("--auto",)),
    ],
)
def test_of_a_workers_args_only_the_choice_of_model_is_kept(tmp_path, preset, granting):
    agent = AgentConfig(preset=preset, live=True, args=(*granting, "--model=big"))
    restricted = restrict(agent, None, tmp_path, None).agent
    words = " ".join(command_line(restricted))
    assert "--model big" in words and not restricted.live
    assert not [each for each in granting if each != "-c" and each in words]
    assert "workspace-write" not in words


def test_a_plain_command_is_told_the_conversation_again(work, project):
    work.agent("print(json.dumps({'files': os.listdir(), 'heard': prompt}))")
    project.write("word", "")
    with ReadOnlyAgent(work.workspace.config, None, project.root, seconds=60) as agent:
        assert "word" in agent.ask("First").value["files"]
        heard = agent.ask("Second").value["heard"]
    assert heard.startswith("First") and "You answered" in heard and heard.endswith("Second")


def test_it_can_be_cancelled(work):
    work.agent("time.sleep(600)")
    with ReadOnlyAgent(work.workspace.config, None, seconds=600, stop=lambda: True) as agent:
        assert agent.ask("Think").how == "stopped"


def test_every_name_of_a_preset_can_be_started():
    assert set(PRESETS) == set(get_args(PresetName))
