import pytest

from nexus_tui.core import journal
from nexus_tui.core.work.store.edits import ResultEdit
from tests.support.landing import Shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setitem(journal._KINDS, "result", ResultEdit)
    return Shop(tmp_path, monkeypatch)
