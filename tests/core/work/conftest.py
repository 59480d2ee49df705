import pytest

from tests.support.landing import Shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return Shop(tmp_path, monkeypatch)
