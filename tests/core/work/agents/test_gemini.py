import json
from pathlib import Path

import pytest

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.work.agents.gemini import inherited_trust

GEMINI = AgentConfig(preset="gemini")


@pytest.mark.parametrize(
    ("rules", "agent", "trusted"),
    [
        ({"/code/shop": "TRUST_FOLDER"}, GEMINI, True),
        ({"/code/other": "TRUST_PARENT"}, GEMINI, True),
        ({"/code": "TRUST_FOLDER", "/code/shop": "DO_NOT_TRUST"}, GEMINI, False),
        ({"/code": "TRUST_FOLDER", "/pool": "DO_NOT_TRUST"}, GEMINI, False),
        ({"/code/sho": "TRUST_FOLDER", "": "TRUST_FOLDER"}, GEMINI, False),
        (["/code/shop"], GEMINI, False),
        (
            {"/code": "TRUST_FOLDER"},
            AgentConfig(preset="gemini", env={"GEMINI_CLI_TRUST_WORKSPACE": "false"}),
            False,
        ),
        ({"/code": "TRUST_FOLDER"}, AgentConfig(preset="claude"), False),
    ],
)
def test_gemini_trusts_a_worktree_only_if_the_user_trusts_its_workspace(rules, agent, trusted):
    (Path.home() / ".gemini").mkdir(parents=True)
    (Path.home() / ".gemini/trustedFolders.json").write_text(json.dumps(rules))
    assert bool(inherited_trust(agent, Path("/code/shop"), Path("/pool/shop-1"))) == trusted
