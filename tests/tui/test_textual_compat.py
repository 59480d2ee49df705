"""If one of these fails after an upgrade, Textual has changed something that `textual_compat.py` relies on."""

import ast
import inspect
from pathlib import Path

import pytest
from textual.app import App
from textual.widget import Widget

from nexus_tui.tui import textual_compat

ADVICE = "Textual has changed {}. Adapt nexus_tui/tui/textual_compat.py."


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (App, "on_event", "self event"),
        (App, "get_line_filters", "self"),
        (App, "_set_pointer_shape", "self shape"),
        (App, "_handle_exception", "self error"),
        (Widget, "render_lines", "self crop"),
        (Widget, "watch", "self obj attribute_name callback init"),
    ],
)
def test_an_overridden_method_is_as_we_know_it(owner, name, parameters):
    method = getattr(owner, name, None)
    found = method and " ".join(inspect.signature(method).parameters)
    assert found == parameters, ADVICE.format(f"{owner.__name__}.{name}")


@pytest.mark.parametrize("name", ["_driver", "_exit_renderables"])
def test_a_private_attribute_is_still_there(name):
    assert name in vars(App()), ADVICE.format(f"App.{name}")


def test_no_other_module_touches_a_private_name_of_textual():
    names = {*dir(App()), *dir(Widget())}
    private = {name for name in names if name.startswith("_") and not name.startswith("__")}
    found = set()
    for path in Path(textual_compat.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if path.name == "textual_compat.py" or "from textual" not in source:
            continue
        for node in ast.walk(ast.parse(source)):
            name = getattr(node, "attr", None) or getattr(node, "name", None)
            if name in private or (isinstance(node, ast.ImportFrom) and node.module.startswith("textual._")):
                found.add((path.name, name or node.module))
    assert not found
