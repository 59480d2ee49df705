"""Reads JSON strictly and writes it back with every value as it came."""

import json
import re
import time
from pathlib import Path
from typing import Any, NoReturn

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import decode, has_bom, read_bytes, stamp
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.values import immutable

Raw = dict[str, Any]
"""A JSON object as parsed, unknown keys included."""

MERGE_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})", re.MULTILINE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_CHARACTER = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z")
_HALF_TOKEN = re.compile(r"t|tru?|fa?|fals?|nu?|nul|[-+.0-9eE]{0,3}|\\?u?[0-9a-fA-F]{0,4}")
_CONTAINERS = frozenset((dict, list))
_REREAD_PAUSES = (0.01, 0.03, 0.06)


class _Decimal(float):
    """A number that remembers its spelling, which may hold more than a float can."""

    spelling: str

    def __new__(cls, spelling: str) -> "_Decimal":
        number = super().__new__(cls, spelling)
        number.spelling = str(spelling)
        return number


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


DECODER = json.JSONDecoder(parse_float=_Decimal, parse_constant=_refuse_constant)
# The parser is C, and lets other threads run only when it calls back into Python.
_YIELDING = json.JSONDecoder(
    parse_float=_Decimal, parse_constant=_refuse_constant, object_hook=lambda raw: raw
)


@immutable
class JsonFile:
    path: Path
    data: bytes
    text: str
    value: Any

    @property
    def bom(self) -> bool:
        return has_bom(self.data)


def read_json(path: Path, known: JsonFile | None = None) -> JsonFile | None:
    """The parsed file, or None if it does not exist. If it still holds the bytes of `known`, that is returned."""
    for pause in _REREAD_PAUSES:
        try:
            return _read_once(path, known)
        except BadFile as error:
            # Some programs write in place, so a file that changed just now may only be torn.
            current = stamp(path)
            if error.trouble != "damaged" or (current and time.time_ns() - current.ctime_ns > 2e9):
                raise
        time.sleep(pause)
    return _read_once(path, known)


def _read_once(path: Path, known: JsonFile | None) -> JsonFile | None:
    data = read_bytes(path, limits.STATE_FILE_BYTES)
    if data is None:
        return None
    if known and known.data == data:
        return known
    text = decode(path, without_torn_end(data))
    return JsonFile(path, data, text, parse_json(path, text))


def without_torn_end(data: bytes) -> bytes:
    """`data` with a `?` for the half character in which a write that was cut short may end."""
    body = data.rstrip(b"\0")
    torn = None if data.startswith((b"\xff", b"\xfe")) else _HALF_CHARACTER.search(body[-3:])
    return body[: -len(torn[0])] + b"?" if torn else data


def parse_json_bytes(path: Path, data: bytes) -> Any:
    return parse_json(path, decode(path, data))


def parse_json(path: Path, text: str) -> Any:
    try:
        value = _YIELDING.decode(text)
    except json.JSONDecodeError as error:
        raise _explain(path, text, error) from error
    except RecursionError as error:
        raise BadFile(path, "too_large", limits.TOO_DEEP) from error
    except ValueError as error:
        raise BadFile(path, "damaged", f"is not valid JSON: {str(error).partition(':')[0]}") from error
    level: list[Any] = [value] if type(value) in _CONTAINERS else []
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in _CONTAINERS
        ]
        if not level:
            return value
    raise BadFile(path, "too_large", limits.TOO_DEEP)


def _explain(path: Path, text: str, error: json.JSONDecodeError) -> BadFile:
    line = error.lineno
    if not text.strip():
        cause = "is empty"
    elif marker := MERGE_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        cause = f"has a git merge conflict at line {line}"
    elif is_cut_short(text, error):
        cause = f"is cut short at line {line}"
    else:
        cause = f"is not valid JSON at line {line}: {error.msg.removesuffix(' at').lower()}"
    return BadFile(path, "damaged", cause, line)


def is_cut_short(text: str, error: json.JSONDecodeError) -> bool:
    """True if nothing is wrong with `text` but its early end, which a crash may have padded with zeros."""
    rest = text[error.pos :].rstrip("\0 \t\r\n")
    return error.msg != "Extra data" and (
        error.msg.startswith("Unterminated") or bool(_HALF_TOKEN.fullmatch(rest))
    )


def present(**fields: Any) -> Raw:
    """An object without the keys that have no value."""
    return {key: value for key, value in fields.items() if value is not None}


def newline_of(text: str) -> str:
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def dump_json(value: Any, newline: str = "\n", indent: str = "  ") -> str:
    """`value` laid out as the Nexus server lays it out, with lone surrogates escaped."""
    return _SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):04x}", _dump(value, newline, indent))


def encode_json(value: Any, newline: str = "\n") -> bytes:
    """A whole file holding `value`."""
    return (dump_json(value, newline) + newline).encode()


_scalar = json.JSONEncoder(ensure_ascii=False).encode


def _dump(value: Any, newline: str, indent: str) -> str:
    inner = newline + indent
    if isinstance(value, dict) and value:
        members = (f"{_scalar(key)}: {_dump(item, inner, indent)}" for key, item in value.items())
        return "{" + inner + f",{inner}".join(members) + newline + "}"
    if isinstance(value, list | tuple) and value:
        return "[" + inner + f",{inner}".join(_dump(item, inner, indent) for item in value) + newline + "]"
    return value.spelling if isinstance(value, _Decimal) else _scalar(value)
