"""If one of these fails after an upgrade, Textual has changed something that `textual_compat.py` relies on."""

import ast
import inspect
from pathlib import Path

import pytest
from textual import _xterm_parser
from textual.app import App
from textual.drivers import linux_driver
from textual.widget import Widget

from nexus_tui.tui import textual_compat
from nexus_tui.tui.inputs import Input

ADVICE = "Textual has changed {}. Adapt nexus_tui/tui/textual_compat.py."


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (App, "on_event", "self event"),
        (App, "get_line_filters", "self"),
        (App, "_set_pointer_shape", "self shape"),
        (App, "_handle_exception", "self error"),
        (_xterm_parser.XTermParser, "_sequence_to_key_events", "self sequence alt"),
        (_xterm_parser.XTermParser, "tick", "self"),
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


def test_the_key_parser_and_the_writer_are_still_ours_to_replace():
    assert hasattr(_xterm_parser, "_MAX_SEQUENCE_SEARCH_THRESHOLD"), ADVICE.format("its longest sequence")
    assert "XTermParser(" in inspect.getsource(linux_driver), ADVICE.format("how it makes its parser")
    assert "WriterThread(self._file)" in inspect.getsource(linux_driver), ADVICE.format("how it writes")


def keys(*chunks):
    textual_compat.correct_the_driver()
    parser = textual_compat.KeyParser()
    return [Input.of(event) for chunk in chunks for event in parser.feed(chunk)]


@pytest.mark.parametrize("text", ["한글", "안녕하세요", "蓝色的天空　很好", "👨‍👩‍👧", "결제 화면 " * 100])
@pytest.mark.parametrize("key", [0, 13, 32])
def test_a_phrase_from_an_input_method_arrives_whole_however_it_is_cut(text, key):
    sequence = f"\x1b[{key};;{':'.join(str(ord(each)) for each in text)}u"
    for cut in (1, 9, len(sequence) - 1):
        assert "".join(each.text for each in keys(sequence[:cut], sequence[cut:] + "!")) == f"{text}!"


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("\x1b3j", "escape 3 j"),
        ("\x1b3\x1b[A", "escape 3 up"),
        ("\x1b\r", "alt+enter"),
        ("\x1b[51;3u", "alt+3"),
    ],
)
def test_what_follows_escape_at_once_is_read_as_it_was_meant(sent, meant):
    assert [each.key for each in keys(sent)] == meant.split()
