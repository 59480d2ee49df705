import os

import pytest

from nexus_tui.core.base.system.awake import awake
from tests.support.work import eventually


@pytest.mark.parametrize("name", ["caffeinate", "systemd-inhibit"])
def test_the_systems_command_lasts_as_long_as_the_work(tmp_path, monkeypatch, name):
    (program := tmp_path / name).write_text(
        f'#!/bin/sh\n: > {tmp_path}/on\nread line\necho "$@" > {tmp_path}/off\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with awake():
        eventually(lambda: os.path.exists("on"))
        assert not os.path.exists("off")
    assert (tmp_path / "off").read_text().endswith(" cat\n")
