import json
import os
from pathlib import Path

import pytest

from tests.agents.model import ScriptedModel
from tests.agents.programs import PROGRAMS, set_up


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture(params=PROGRAMS)
def name(request, project, work, model, monkeypatch):
    """An agent that may do anything as a worker."""
    name = request.param
    project.git("init", "-q")
    set_up(name, project.root, model.address, monkeypatch)
    work.configure(f'[agents.main]\npreset = "{name}"\nargs = {json.dumps(PROGRAMS[name].args)}')
    if name == "opencode":
        own = Path(os.environ["XDG_CONFIG_HOME"], "opencode/opencode.json")
        allowed = {
            "permission": {"*": "allow", "edit": "allow", "bash": "allow", "external_directory": "allow"}
        }
        own.write_text(json.dumps(json.loads(own.read_text()) | allowed | {"agent": {"build": allowed}}))
    return name
