"""Reads the updates and permission requests of the Agent Client Protocol."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.sessions import requests
from nexus_tui.core.sessions.models import Choice, Request, title_of
from nexus_tui.core.sessions.requests import list_of, object_of, short_path, text_of
from nexus_tui.core.work.agents.streams import Piece, Pieces

OPTION_KINDS: dict[Choice, str] = {"allow": "allow_once", "always": "allow_always", "refuse": "reject_once"}
_MOST_OPEN = 200
_PRINTED_CHARS = 100_000


class Calls:
    """An agent tells of a tool call in several updates, each with only the fields that have changed."""

    def __init__(self) -> None:
        self._open: dict[str, Raw] = {}

    def merge(self, update: Raw) -> Raw:
        name = update["toolCallId"]
        call = self._open[name] = self._open.get(name, {}) | update
        # Codex's adapter, and others, tell of a command's output and end only here.
        extra = object_of(update.get("_meta"))
        for part in ("terminal_output", "terminal_output_delta"):
            if data := text_of(object_of(extra.get(part)).get("data")):
                call["printed"] = (call.get("printed", "") + data)[-_PRINTED_CHARS:]
        if "terminal_exit" in extra:
            call["ended"] = object_of(extra["terminal_exit"])
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        return call

    def read(self, update: Raw) -> Pieces:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            yield Piece("fragment", text_of(update["content"].get("text")))
        elif kind in ("tool_call", "tool_call_update"):
            call = self.merge(update)
            # While a call is pending, its title may be only the tool's name.
            if call.get("status", "pending") != "pending":
                yield from self.announce(call)
            if call.get("status") in ("completed", "failed"):
                yield from _outcome(self._open.pop(call["toolCallId"]))

    def announce(self, call: Raw) -> Pieces:
        if not call.get("announced"):
            call["announced"] = True
            title = text_of(call.get("title")) or text_of(call.get("kind")) or "a tool"
            files = [path for path in _changed_paths(call) if path not in title]
            yield Piece("tool", " ".join([title, *files]))


def request_for(call: Raw, options: list[Raw], folder: str) -> Request:
    offered = {option["kind"]: option for option in reversed(options)}
    # A request can always be refused: with no option for that, it is cancelled.
    choices = tuple(choice for choice, kind in OPTION_KINDS.items() if kind in offered or choice == "refuse")
    request = _described(call, folder)
    lasting = offered.get("allow_always")
    # The protocol does not say how far that reaches.
    always = f"whatever the agent finds similar to {request.title} (“{lasting['name']}”)" if lasting else ""
    return requests.bounded(request._replace(choices=choices, always=always, takes_reason=True))


def _described(call: Raw, folder: str) -> Request:
    title, given = text_of(call.get("title")), object_of(call.get("rawInput"))
    notes = tuple(_texts(call))
    if diffs := _blocks(call, "diff"):
        title = "Edit " + ", ".join(short_path(each["path"], folder) for each in diffs)
        parts = [requests.diff_request(title, each.get("oldText") or "", each["newText"]) for each in diffs]
        named = (f"--- {each['path']}\n{part.body}" for each, part in zip(diffs, parts, strict=True))
        return parts[0]._replace(body="\n".join(named) if len(parts) > 1 else parts[0].body, notes=notes)
    command = text_of(given.get("command"))
    if call.get("kind") == "execute" and (command or (title and not given)):
        return requests.command_request(command or title, notes + requests.parameters(given, "command"))
    paths = (f"path: {each['path']}" for each in call.get("locations", ()))
    # A title is cut to fit a row, so the whole of it is repeated.
    whole = (title,) if title != title_of(title) else ()
    other = () if isinstance(call.get("rawInput", {}), dict) else (f"input: {call['rawInput']}",)
    request = requests.tool_request(title or "Use a tool", given)
    return request._replace(notes=(*whole, *notes, *paths, *other))


def _outcome(call: Raw) -> Pieces:
    raw, ended = object_of(call.get("rawOutput")), call.get("ended", {})
    outputs = (
        call.get("printed"),
        "\n".join(_texts(call)),
        call.get("rawOutput"),
        raw.get("output"),
        raw.get("formatted_output"),
    )
    yield Piece("result", next(filter(None, map(text_of, outputs)), ""))
    statuses = (ended.get("exit_code"), raw.get("exit_code"), object_of(raw.get("metadata")).get("exit"))
    if (status := next((each for each in statuses if type(each) is int), None)) is not None:
        yield Piece("result", f"exit status {status}")
    elif ended.get("signal"):
        yield Piece("result", f"killed by {ended['signal']}")
    if call["status"] == "failed":
        yield Piece("result", "It failed.")
    else:
        yield from (Piece("changing", path, call["toolCallId"]) for path in _changed_paths(call))
        yield Piece("worked", "", call["toolCallId"])


def _changed_paths(call: Raw) -> list[str]:
    places = call.get("locations", []) if call.get("kind") in ("edit", "delete", "move") else []
    return list(dict.fromkeys(each["path"] for each in _blocks(call, "diff") or places))


def _blocks(call: Raw, kind: str) -> list[Raw]:
    return [each for each in list_of(call.get("content")) if each.get("type") == kind]


def _texts(call: Raw) -> list[str]:
    return [text for each in _blocks(call, "content") if (text := text_of(each["content"].get("text")))]
