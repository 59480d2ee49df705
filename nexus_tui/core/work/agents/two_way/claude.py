"""Talks with Claude Code in its stream-json, in both directions."""

import json
import queue
import re
import time

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.sessions import claude
from nexus_tui.core.sessions.models import Answer
from nexus_tui.core.sessions.requests import object_of, text_of
from nexus_tui.core.work.agents.conversation import Conversation
from nexus_tui.core.work.agents.processes import Ending
from nexus_tui.core.work.agents.two_way.channel import Channel

_COST_SECONDS = 5.0
_COST = re.compile(r"cost: +\$(\d{1,9}\.\d+)")
_COST_REQUEST = "nexus-tui-cost"
_READING_SECONDS = 1.0
"""A result that comes this soon after a message may have crossed it, and then another turn follows."""


def converse_with_claude(turn: Conversation, channel: Channel) -> Ending:
    talk = _Talk(turn, channel)
    turn.transcript.listeners.append(talk.hear)
    talk.say(turn.prompt)
    try:
        return turn.run(iter(talk.lines.get, None), talk.look)
    finally:
        talk.lines.put(None)


class _Talk:
    def __init__(self, turn: Conversation, channel: Channel) -> None:
        self._turn, self._channel = turn, channel
        self.lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        """For its input, which None closes."""
        self._closed = self._more_queued = False
        self._steered_at, self._cost_asked_at = -_READING_SECONDS, time.monotonic()
        self._tokens_at_last_cost: int | None = None

    def say(self, text: str) -> None:
        self._send({"type": "user", "message": {"role": "user", "content": text}})

    def hear(self, event: Raw) -> None:
        kind, name = event.get("type"), text_of(event.get("request_id"))
        if kind == "control_request":
            self._ask(name, object_of(event.get("request")))
        elif kind == "control_cancel_request":
            self._channel.withdraw(name)
        elif kind == "control_response":
            said = text_of(object_of(object_of(event.get("response")).get("response")).get("text"))
            if cost := _COST.search(said):
                self._turn.transcript.meter.take_session_cost(float(cost[1]))
        elif kind == "result":
            self._more_queued = bool(event.get("queued_turn_count"))
            self._close_unless_more_follows()

    def look(self) -> bool:
        """True if the agent must be stopped."""
        if self._turn.stop():
            return True
        self._channel.deliver_answers()
        if self._turn.transcript.finished:
            self._close_unless_more_follows()
        elif not self._closed:
            if message := self._channel.message():
                self._steered_at = time.monotonic()
                self.say(message)
            self._ask_for_cost()
        return False

    def _ask(self, name: str, asked: Raw) -> None:
        def respond(subtype: str, **more: object) -> None:
            self._send(
                {"type": "control_response", "response": {"subtype": subtype, "request_id": name, **more}}
            )

        def reply(answer: Answer) -> None:
            respond("success", response=claude.decision(answer, tool, given, suggestions))

        tool, given = text_of(asked.get("tool_name")), object_of(asked.get("input"))
        suggestions = asked.get("permission_suggestions")
        if asked.get("subtype") != "can_use_tool":
            respond("error", error="nexus-tui does not answer this kind of request")
        elif not self._closed:
            self._channel.ask(
                name, claude.request_for(tool, given, str(self._turn.folder), suggestions), reply
            )

    def _ask_for_cost(self) -> None:
        """Unasked, it tells the cost only at the end of its turn, which is too late for a budget."""
        tokens, now = self._turn.transcript.meter.usage.tokens, time.monotonic()
        if self._channel.waiting:
            self._cost_asked_at = now
        elif tokens != self._tokens_at_last_cost and now - self._cost_asked_at > _COST_SECONDS:
            self._tokens_at_last_cost, self._cost_asked_at = tokens, now
            request = {"subtype": "get_session_cost"}
            self._send(
                {"type": "control_request", "request_id": f"{_COST_REQUEST}-{tokens}", "request": request}
            )

    def _close_unless_more_follows(self) -> None:
        crossed = time.monotonic() - self._steered_at < _READING_SECONDS
        if not (self._closed or self._more_queued or crossed or self._channel.waiting):
            self._closed = True
            self.lines.put(None)

    def _send(self, message: Raw) -> None:
        self.lines.put(json.dumps(message) + "\n")
