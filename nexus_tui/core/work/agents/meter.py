"""Counts the tokens and the money of one turn, from the agent's own events."""

from typing import Any

from nexus_tui.core.base import log
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.agents.streams import MALFORMED
from nexus_tui.core.work.store.usage import Usage, total

_CLAUDE_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_CLAUDE_SESSION_INPUT = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
_LARGEST = 10**15


class Meter:
    def __init__(self, session_before: Usage | None = None) -> None:
        """Most agents count on over a resume, so what they had counted before is taken off."""
        self._before = session_before
        self._total: Usage | None = None
        """The agent's latest total for the whole conversation."""
        self._steps: Usage | None = None
        """What has been reported since that total."""
        self._cost: float | None = None
        """A later figure for the whole conversation's cost, which came without tokens."""
        self._messages = set[str | None]()
        self._own_inputs = 0
        """The tokens that Claude Code has been seen to read in this turn."""
        self.exhausted = False
        """The agent has stopped at the budget that it was given."""

    @property
    def usage(self) -> Usage:
        """Of this turn."""
        usage = total((self._total and _since(self._before, self._total), self._steps)) or Usage()
        if self._cost is None:
            return usage
        return usage.but(cost_usd=_since(self._before, Usage(cost_usd=self._cost)).cost_usd, at_least=None)

    @property
    def session(self) -> Usage | None:
        """For the next turn's meter."""
        if self._cost is None:
            return self._total
        return (self._total or self._before or Usage()).but(cost_usd=self._cost)

    def take_session_cost(self, cost: float) -> None:
        if self._before and cost < (self._before.cost_usd or 0):
            self._before = None
        self._cost = cost

    def add(self, step: Usage) -> None:
        self._steps = total((self._steps, step))

    def take(self, event: Raw) -> None:
        with log.surviving(*MALFORMED):
            self._take(event)

    def _take(self, event: Raw) -> None:
        kind = event["type"]
        if kind == "assistant":
            # Claude Code repeats a message's figures with each of its blocks.
            message = event["message"]
            if message.get("id") not in self._messages:
                self._messages.add(message.get("id"))
                self.add(counted(message["usage"], _CLAUDE_INPUT, ("output_tokens",)))
        elif kind == "result" and "stats" in event:
            # Gemini CLI counts the tokens of thinking only in its total.
            found, everything = counted(event["stats"]), _sum([event["stats"]], ("total_tokens",))
            rest = (everything or 0) - (found.input_tokens or 0)
            self.add(found.but(output_tokens=max(rest, found.output_tokens or 0)) if found.tokens else found)
        elif kind == "result":
            self.exhausted = event.get("subtype") == "error_max_budget_usd"
            self._take_claude_total(event)
        elif kind == "turn.completed":
            self._take_total(counted(event["usage"]))
        elif kind == "step_finish":
            tokens = event["part"]["tokens"]
            step = counted(
                tokens | tokens.get("cache", {}), ("input", "read", "write"), ("output", "reasoning")
            )
            # OpenCode gives 0 for a model whose price it does not know.
            cost = money(event["part"].get("cost"))
            self.add(step.but(cost_usd=cost if cost or step.tokens == 0 else None))

    def _take_claude_total(self, result: Raw) -> None:
        """Some versions count afresh after a resume. Nothing is taken off unless the tokens show that it counted on."""
        session, own = _claude_total(result), counted(result.get("usage") or {}, _CLAUDE_INPUT)
        self._own_inputs += max(own.input_tokens or 0, (self._steps or Usage()).input_tokens or 0)
        earlier = self._before.input_tokens if self._before else None
        carried_over = (session.input_tokens or 0) - self._own_inputs
        if (session.tokens or session.cost_usd) and not (earlier and carried_over >= earlier):
            self._before = None
        self._take_total(session)

    def _take_total(self, session: Usage) -> None:
        # After a crash or a refused request an agent reports zeros, which say nothing about what came before.
        if session.tokens or session.cost_usd:
            self._total, self._steps, self._cost = session, None, None


def counted(
    figures: Raw, inputs: tuple[str, ...] = ("input_tokens",), outputs: tuple[str, ...] = ("output_tokens",)
) -> Usage:
    return Usage(input_tokens=_sum([figures], inputs), output_tokens=_sum([figures], outputs))


def money(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < _LARGEST else None


def _claude_total(result: Raw) -> Usage:
    cost = money(result.get("total_cost_usd"))
    # The figures by model include sub-agents and earlier turns, as the cost does.
    if models := [*(result.get("modelUsage") or {}).values()]:
        inputs, outputs = _sum(models, _CLAUDE_SESSION_INPUT), _sum(models, ("outputTokens",))
        return Usage(input_tokens=inputs, output_tokens=outputs, cost_usd=cost)
    return counted(result.get("usage") or {}, _CLAUDE_INPUT).but(cost_usd=cost)


def _sum(tables: list[Raw], keys: tuple[str, ...]) -> int | None:
    values = (table.get(key) for table in tables for key in keys)
    known = [each for each in values if type(each) is int and 0 <= each < _LARGEST]
    return sum(known) if known else None


def _since(before: Usage | None, now: Usage) -> Usage:
    if before is None or (now.cost_usd or 0) < (before.cost_usd or 0):
        return now  # The agent has begun to count afresh.
    if now.cost_usd is None and (now.tokens or 0) < (before.tokens or 0):
        return now
    cost = None if now.cost_usd is None else round(now.cost_usd - (before.cost_usd or 0), 8)
    if (now.tokens or 0) <= (before.tokens or 0) and cost:
        return now.but(cost_usd=cost)  # Only its cost counts on.
    return Usage(
        input_tokens=now.input_tokens and max(0, now.input_tokens - (before.input_tokens or 0)),
        output_tokens=now.output_tokens and max(0, now.output_tokens - (before.output_tokens or 0)),
        cost_usd=cost,
    )
