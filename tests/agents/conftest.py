import pytest

from tests.agents.model import ScriptedModel


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()
