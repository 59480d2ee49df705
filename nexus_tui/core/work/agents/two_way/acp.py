"""Talks with an agent in the Agent Client Protocol. The SDK takes a second to import, so import this late."""

import asyncio
import json
import queue
from collections.abc import Callable
from typing import Any, TypeVar, cast

import acp
from acp import schema
from pydantic import BaseModel, ValidationError

from nexus_tui import __version__
from nexus_tui.core.base import log
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.sessions.models import Answer, Request
from nexus_tui.core.sessions.requests import object_of
from nexus_tui.core.work.agents.conversation import Conversation
from nexus_tui.core.work.agents.meter import counted, money
from nexus_tui.core.work.agents.processes import Ending
from nexus_tui.core.work.agents.streams import Piece
from nexus_tui.core.work.agents.two_way.acp_calls import OPTION_KINDS, Calls, request_for
from nexus_tui.core.work.agents.two_way.acp_forms import filled_in, form_request
from nexus_tui.core.work.agents.two_way.channel import Channel
from nexus_tui.core.work.agents.two_way.lasting_rules import LastingRules

T = TypeVar("T")

_GREETING_SECONDS = 120
_EXIT_SECONDS = 1.0
"""Some agents do not exit when their input closes, and nothing is lost by ending them."""
_LOGIN_NEEDED = -32000
_FAILURES = {
    "refusal": "The model refused to go on",
    "max_tokens": "The model's answer reached its limit of tokens",
    "max_turn_requests": "The agent reached its limit of steps",
    "cancelled": "The agent cancelled its turn",
}


def converse_in_acp(turn: Conversation, channel: Channel) -> Ending:
    return asyncio.run(_converse(turn, channel))


async def _converse(turn: Conversation, channel: Channel) -> Ending:
    """The program is followed in a thread, which waits while the loop handles each thing that it brings."""
    loop, pipes, transcript = asyncio.get_running_loop(), _Pipes(), turn.transcript
    client = _Client(turn, channel, pipes)
    transcript.listeners += [client.count_tokens, pipes.received.put_nowait]

    def in_loop(function: Callable[..., T]) -> Callable[..., T]:
        async def call(*given: Any) -> T:
            return function(*given)

        return lambda *given: asyncio.run_coroutine_threadsafe(call(*given), loop).result()

    dialogue = asyncio.create_task(client.take_turn())
    try:
        ending = await asyncio.to_thread(
            turn.run,
            iter(pipes.lines.get, None),
            stop=in_loop(client.look),
            sinks=(in_loop(transcript.sinks[0]), in_loop(transcript.sinks[1])),
            linger=_EXIT_SECONDS,
        )
    finally:
        pipes.received.put_nowait(None)
        if client.lasting_rules:
            client.lasting_rules.take_back()
    if await dialogue:
        return ending if ending.how == "stopped" else Ending("exited")
    return ending._replace(problem=ending.problem or "The agent exited before the end of its turn")


class _Pipes:
    """The SDK's transport."""

    def __init__(self) -> None:
        self.lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self.received: asyncio.Queue[Raw | None] = asyncio.Queue()

    async def send(self, message: Raw) -> None:
        self.lines.put(json.dumps(message) + "\n")

    async def receive(self) -> Raw | None:
        return await self.received.get()

    async def close(self) -> None:
        self.lines.put(None)


class _Client:
    def __init__(self, turn: Conversation, channel: Channel, pipes: _Pipes) -> None:
        self._turn, self._channel, self._take = turn, channel, turn.transcript.take
        self._agent = acp.connect_to_agent(cast(acp.Client, self), pipes, use_unstable_protocol=True)
        self._calls, self._session = Calls(), ""
        self._prompts: list[asyncio.Task[None]] = []
        self._for_afterwards: list[str] = []
        self.lasting_rules: LastingRules | None = None
        self._working = self._has_steering = self._refused = False

    async def take_turn(self) -> bool:
        """False if the agent went away before it had ended its turn, well or badly."""
        try:
            await self._open_session()
            self._for_afterwards.append(self._turn.prompt)
            self._working = True
            while self._prompts or self._for_afterwards:
                if self._prompts:
                    await self._prompts.pop(0)
                else:
                    text, self._for_afterwards = "\n\n".join(self._for_afterwards), []
                    await self._prompt(text)
        except ConnectionError:
            return False
        except acp.RequestError as error:
            self._fail(error)
        except (TimeoutError, ValidationError):
            self._take(Piece("failure", "The program does not answer in the Agent Client Protocol"))
        finally:
            self._working = False
            await self._agent.close()
        self._take(Piece("finished"))
        return True

    def look(self) -> bool:
        """True if the agent must be stopped."""
        if self._turn.stop():
            return True
        self._channel.deliver_answers()
        # OpenCode adds a second prompt to the turn under way. Others would drop that turn.
        takes_messages = self._has_steering or self._turn.agent.preset == "opencode"
        if self._working and takes_messages and (message := self._channel.message()):
            send = self._steer if self._has_steering else self._prompt
            self._prompts.append(asyncio.create_task(send(message)))
        return False

    def count_tokens(self, message: Raw) -> None:
        """Agents give a turn's tokens in the answer to its prompt, in a field that the SDK's model drops."""
        result = object_of(message.get("result"))
        if "stopReason" in result and (given := object_of(result.get("usage"))):
            inputs = ("inputTokens", "cachedReadTokens", "cachedWriteTokens")
            usage = counted(given, inputs, ("outputTokens", "thoughtTokens"))
            # OpenCode counts only the last step of its turn.
            self._turn.transcript.meter.add(usage.but(at_least=self._turn.agent.preset == "opencode" or None))

    async def session_update(self, session_id: str, update: BaseModel, **_: Any) -> None:
        # Loading a session replays its past.
        if not self._working or session_id != self._session:
            return
        for piece in self._calls.read(raw := _raw(update)):
            self._take(piece)
        cost = object_of(raw.get("cost"))
        # OpenCode gives 0 for a model whose price it does not know.
        if cost.get("currency") == "USD" and (amount := money(cost.get("amount"))):
            self._turn.transcript.meter.take_session_cost(amount)

    async def request_permission(
        self, tool_call: BaseModel, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        call = self._calls.merge(_raw(tool_call))
        for piece in self._calls.announce(call):
            self._take(piece)
        request = request_for(call, [*map(_raw, options)], str(self._turn.folder))
        unasked = self._turn.wrapper and "allow" in request.choices
        answer = Answer("allow") if unasked else await self._ask(request)
        if answer.choice == "always":
            self.lasting_rules = self.lasting_rules or LastingRules(self._turn.folder)
        elif answer.choice == "refuse":
            self._refused = True
            self._take(Piece("refused", request.title))
            self._take(Piece("warning", f"The user refused this. {answer.reason}".strip()))
            # The protocol has no field for a reason.
            self._for_afterwards += [f"I refused “{request.title}”: {answer.reason}"] if answer.reason else []
        chosen = next((each for each in options if each.kind == OPTION_KINDS[answer.choice]), None)
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
            if chosen
            else schema.DeniedOutcome(outcome="cancelled")
        )

    async def create_elicitation(self, message: str, mode: BaseModel, **_: Any) -> BaseModel:
        form = _raw(mode).get("requestedSchema")
        if form is None or (answer := await self._ask(form_request(message, form))).choice == "refuse":
            return schema.DeclineElicitationResponse(action="decline")
        content = filled_in(form, answer)
        self._take(Piece("user", f"Asked: {message}\nAnswer: {json.dumps(content, ensure_ascii=False)}"))
        return schema.AcceptElicitationResponse(action="accept", content=content)

    async def _ask(self, request: Request) -> Answer:
        answered: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        try:
            self._channel.ask(answered, request, answered.set_result)
            return await answered
        finally:
            self._channel.withdraw(answered)

    async def _open_session(self) -> None:
        me, folder = schema.Implementation(name="nexus-tui", version=__version__), str(self._turn.folder)
        forms = schema.ElicitationCapabilities(form=schema.ElicitationFormCapabilities())
        offered = schema.ClientCapabilities(elicitation=forms)
        async with asyncio.timeout(_GREETING_SECONDS):
            greeting = _raw(await self._agent.initialize(acp.PROTOCOL_VERSION, offered, me))
        able = object_of(greeting.get("agentCapabilities"))
        extras = (object_of(each.get("_meta")) for each in (greeting, able))
        self._has_steering = any(object_of(each.get("steering")).get("supported") for each in extras)
        if self._turn.session:
            await self._agent.load_session(folder, self._turn.session)
        self._session = self._turn.session or (await self._agent.new_session(folder)).session_id
        if able.get("loadSession"):
            self._take(Piece("session", self._session))

    async def _prompt(self, text: str) -> None:
        self._take(Piece("began"))
        ended = await self._agent.prompt(self._session, [schema.TextContentBlock(type="text", text=text)])
        # Some agents cancel their turn when a request is refused, and what they did until then stands.
        if ended.stop_reason in _FAILURES and not (ended.stop_reason == "cancelled" and self._refused):
            self._take(Piece("failure", _FAILURES[ended.stop_reason]))

    async def _steer(self, text: str) -> None:
        message = {"sessionId": self._session, "prompt": [{"type": "text", "text": text}]}
        with log.surviving(acp.RequestError):
            if (
                object_of(await self._agent.ext_method("session/steering", message)).get("outcome")
                == "injected"
            ):
                return
        self._for_afterwards.append(text)

    def _fail(self, error: acp.RequestError) -> None:
        details = object_of(error.data).get("details")
        said = f"{error}: {details}" if isinstance(details, str) else str(error)
        self._turn.transcript.rate_limit.take_protocol_error(error.code, f"{said} {json.dumps(error.data)}")
        advice = ". Start the agent yourself once, and log in" if error.code == _LOGIN_NEEDED else ""
        self._take(Piece("failure", said.rstrip(".") + advice if advice else said))


def _raw(model: BaseModel) -> Raw:
    return model.model_dump(by_alias=True, exclude_none=True, warnings=False)
