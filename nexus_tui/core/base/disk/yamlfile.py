"""Reads YAML by the 1.2 core schema: `yes` and dates are strings, and a repeated key is an error."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.errors import BadFile

# Only the parser is PyYAML's. Its composer recurses without bound and its types are YAML 1.1's.
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_PLAIN = re.compile(r"[\w/][\w/.@+-]*+(?:(?: |:(?=[\w/]))[\w/.@+-]++)*+")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
_BASED = re.compile(r"0o[0-7]{1,300}|0x[0-9a-fA-F]{1,300}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def read_yaml(path: Path) -> Any:
    """The file's one document; None if the file is empty or missing."""
    text = read_document(path)
    return None if text is None else parse_yaml(path, text)


def parse_yaml(path: Path, text: str) -> Any:
    try:
        return _Builder(path, text).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        # libyaml reads ahead, and may meet its own limit before we meet ours.
        if "nesting depth" in (error.problem or ""):
            raise BadFile(path, "too_large", limits.TOO_DEEP, line) from error
        raise BadFile(path, "damaged", f"is not valid YAML at line {line}: {error.problem}", line) from error
    except yaml.YAMLError as error:
        raise BadFile(path, "damaged", f"is not valid YAML: {str(error).splitlines()[0]}") from error


def dump_yaml(mapping: dict[str, Any], indent: str = "") -> str:
    """Nested mappings of numbers and text. Text is quoted unless it would be read back the same without."""
    lines = []
    for key, value in mapping.items():
        nested = isinstance(value, dict) and value
        lines.append(
            f"{indent}{_spell(key)}:"
            + (f"\n{dump_yaml(value, indent + '  ')}" if nested else f" {_spell(value)}\n")
        )
    return "".join(lines)


def _spell(value: Any) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value) and _scalar(value) == value:
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


class _Builder:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._events = yaml.parse(text, _Parser)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._nodes = 0

    def document(self) -> Any:
        value, seen = None, False
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                if seen:
                    raise _invalid("it holds more than one document", event)
                value, seen = self._node(next(self._events), 1), True
        return value

    def _node(self, event: Any, depth: int) -> Any:
        before = self._nodes
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _invalid(f"the alias *{event.anchor} names nothing", event)
            value, size = self._anchors[event.anchor]
            self._grow(size)
            return value
        self._grow(1)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event.value) if event.implicit[0] else event.value
        elif depth > limits.NESTING:
            raise BadFile(self._path, "too_large", limits.TOO_DEEP)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._node(item, depth + 1))
        else:
            value = {}
            while not isinstance(item := next(self._events), yaml.MappingEndEvent):
                name = self._node(item, depth + 1)
                key = item.value if isinstance(item, yaml.ScalarEvent) else str(name)
                if key in value:
                    raise _invalid(f"the key {key} is repeated", item)
                value[key] = self._node(next(self._events), depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._nodes - before)
        return value

    def _grow(self, size: int) -> None:
        self._nodes += size
        if self._nodes > limits.YAML_NODES:
            raise BadFile(self._path, "too_large", f"expands past the limit of {limits.YAML_NODES:,} values")


def _invalid(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _BASED.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else text
