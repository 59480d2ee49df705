"""What the type checker cannot see in the declarations of commands and needs."""

import ast
import pkgutil
import re
from pathlib import Path

import pytest

from nexus_tui import tui
from nexus_tui.core.base.tabs import TAB_NAMES
from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands import areas, table
from nexus_tui.tui.commands.table import COMMANDS
from nexus_tui.tui.ui import handler_for
from nexus_tui.tui.views.tabs import TABS, view_class

SOURCES = {
    path: ast.parse(path.read_text(encoding="utf-8")) for path in Path(tui.__file__).parent.rglob("*.py")
}


def calls(*names):
    """The calls of a method or function by one of these names, anywhere in the dashboard."""
    for path, tree in SOURCES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(names):
                yield path, node


def literal(node):
    return node.value if isinstance(node, ast.Constant) else None


def test_every_command_has_a_handler_in_the_module_that_it_names():
    for command in COMMANDS.values():
        assert handler_for(command).__module__ == f"nexus_tui.tui.actions.{command.module}", command.id


def test_every_declaration_is_in_the_table_once():
    assert {area.__name__.rpartition(".")[2] for area in table.AREAS} == {
        module.name for module in pkgutil.iter_modules(areas.__path__)
    }
    declared = [literal(call.args[0]) for path, call in calls(".command") if path.parent.name == "areas"]
    assert sorted([*filter(None, declared), *(f"view.{name}" for name in TAB_NAMES)]) == sorted(COMMANDS)


def test_no_released_command_has_lost_its_id():
    released = """
    issue.decide issue.reopen issue.new issue.rename issue.remove work.answer work.approve work.review
    work.retry work.resume work.first run.start run.cancel work.pause work.create work.new work.status
    work.edit work.close work.reopen work.request_review work.wait work.delegate work.link work.unlink
    task.status task.new task.blocker task.dependent task.focus task.fold cycle.close plan.start
    draft.discard fix change.diff change.tick change.archive change.new project.new project.edit
    project.report milestone.status milestone.edit milestone.task note.edit note.status note.rename
    note.trash note.history note.restore automation.review automation.run automation.pause
    automation.resume automation.edit automation.delete panel.activate panel.deactivate seen find.next
    open back filter edit copy copy.text undo palette workspace reload theme settings help quit view.now
    view.plan view.tasks view.runs view.specs view.history view.doctor view.projects view.next
    view.previous down up page.down page.up top bottom preview.down preview.up
    """
    assert not set(released.split()) - COMMANDS.keys()


def test_every_hint_names_a_command_that_exists():
    named = {literal(call.args[-1]) for _, call in calls("keys.name", "scene.offer")} - {None}
    assert len(named) > 5 and not named - COMMANDS.keys()


@pytest.mark.parametrize("name", TAB_NAMES)
def test_every_tab_has_its_view(name):
    assert name in TABS and view_class(name).tab == name


def test_the_released_kinds_of_need_keep_their_names_and_their_order():
    released = "urgent answer approve decide review automation failed stuck overdue quiet error invalid close finished"
    assert " ".join(kind for kind in Kind if kind in released.split()) == released


def test_no_kind_of_need_is_compared_with_a_string():
    """A member of `Kind` is a string too, so the type checker would let a misspelt one pass."""
    paths = Path(tui.__file__).parents[1].rglob("*.py")
    compared = re.compile(r"""need\.kind (?:[!=]=|(?:not )?in) [({\[]?["']""")
    assert not [path.name for path in paths if compared.search(path.read_text(encoding="utf-8"))]


def test_each_line_of_the_help_fits_60_columns():
    assert [each.id for each in COMMANDS.values() if len(each.help) > 54] == []
