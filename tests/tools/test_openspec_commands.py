import subprocess
import sys

import pytest

from nexus_tui.cli.openspec.command import build_parser
from nexus_tui.cli.openspec.text import _RENDERERS
from nexus_tui.tools.openspec.commands import commands
from nexus_tui.tools.table import ToolTable
from tests.support.openspec import change, fill


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.words)
def test_one_declaration_reaches_both_doors(command, capsys):
    if command.tool:
        offered = ToolTable.of().tools[f"openspec_{command.words.replace(' ', '_')}"].schema()["properties"]
        paging = {"limit", "offset"} if command.pages else set()
        assert set(offered) - {"store"} == {each.name for each in command.parameters("tool")} | paging
        assert all(each["description"] for each in offered.values())
    if command.summary:
        assert command.words in _RENDERERS
        with pytest.raises(SystemExit):
            build_parser().parse_args([*command.words.split(), "--help"])
        shown = capsys.readouterr().out.replace("-", "_")
        assert [p.name for p in command.parameters("cli") if p.option.help and p.name not in shown] == []


def test_list_imports_neither_pydantic_nor_the_code_that_writes(project):
    fill(project, change("a"))
    script = (
        "import sys; from nexus_tui.cli.main import main; main(['openspec', 'list']); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=project.root, capture_output=True, text=True)
    loaded = set(done.stdout.split())
    assert "nexus_tui.tools.openspec.items" in loaded
    assert not loaded & {"pydantic", "nexus_tui.core.openspec.service", "nexus_tui.core.workspace"}
