"""Puts one question to the configured model: through the OpenAI or the Anthropic SDK, or to an agent."""

import re
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.config.settings import Config, JudgeConfig
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.agents.presets import choose_agent, command_line
from nexus_tui.core.work.agents.processes import run_program
from nexus_tui.core.work.agents.transcript import Transcript, without_secret

_OVERFLOW = re.compile(r"context.{0,20}(length|size|window)|too (long|large)|too many tokens", re.IGNORECASE)
_SCHEMA_REFUSED = re.compile(r"schema|format|output_config|grammar|structured", re.IGNORECASE)
_BACK_OFF_SECONDS = 8


class Question(NamedTuple):
    instructions: str
    material: str
    max_tokens: int
    schema: Raw | None = None


class Unanswered(Error):
    """The message says why."""


class Overflow(Unanswered):
    """The question is too long for the model."""


def ask(config: Config, question: Question, stop: Callable[[], bool] = lambda: False) -> str:
    judge = config.judge
    assert judge
    if judge.provider == "agent":
        return _ask_agent(config, judge, question, stop)
    if not (judge.key or judge.base_url):
        raise Unanswered(f"The model's key is missing: ${judge.key_variable} is not set")
    answer: Future[str] = Future()

    def work() -> None:
        try:
            answer.set_result(
                (_ask_openai if judge.provider == "openai" else _ask_anthropic)(judge, question)
            )
        except Exception as error:
            answer.set_exception(_explain(judge, error))

    # The SDKs time each read, so a server that dribbles would never time out; nor can they be interrupted.
    threading.Thread(target=work, daemon=True).start()
    deadline = time.monotonic() + (judge.timeout_seconds + _BACK_OFF_SECONDS) * (judge.retries + 1)
    while not wait([answer], 0.1).done:
        if stop() or time.monotonic() > deadline:
            raise Unanswered("The model did not answer in time")
    return answer.result()


def _client_options(judge: JudgeConfig) -> dict[str, Any]:
    # A local server needs no key, but the SDKs insist on one.
    key = judge.key or "none"
    return {
        "api_key": key,
        "base_url": judge.base_url,
        "timeout": judge.timeout_seconds,
        "max_retries": judge.retries,
    }


def _ask_openai(judge: JudgeConfig, question: Question) -> str:
    import openai

    options: dict[str, Any] = {"temperature": 0, "max_tokens": question.max_tokens}
    if question.schema:
        shape = {"name": "answer", "strict": True, "schema": question.schema}
        options["response_format"] = {"type": "json_schema", "json_schema": shape}
    messages: Any = [
        {"role": "system", "content": question.instructions},
        {"role": "user", "content": question.material},
    ]
    with openai.OpenAI(**_client_options(judge)) as client:
        reply = _with_less(client.chat.completions.create, options, model=judge.model, messages=messages)
    content = reply.choices[0].message.content or ""
    text = (
        "".join(part.get("text", "") for part in content) if isinstance(content, list) else "".join([content])
    )
    return _whole(text, reply.choices[0].finish_reason == "length")


def _ask_anthropic(judge: JudgeConfig, question: Question) -> str:
    try:
        import anthropic
    except ImportError as error:
        raise Unanswered(
            "The anthropic package is missing: install nexus-tui with its extra [anthropic]"
        ) from error

    options = {"output_config": {"format": {"type": "json_schema", "schema": question.schema}}}
    with anthropic.Anthropic(**_client_options(judge)) as client:
        reply = _with_less(
            client.messages.create,
            options if question.schema else {},
            model=judge.model,
            max_tokens=question.max_tokens,
            system=question.instructions,
            messages=[{"role": "user", "content": question.material}],
        )
    text = "".join(block.text for block in reply.content if block.type == "text")
    return _whole(text, reply.stop_reason == "max_tokens")


def _with_less(create: Callable[..., Any], options: dict[str, Any], **needed: Any) -> Any:
    """Tries again without whichever option the endpoint does not take."""
    while True:
        try:
            return create(**needed, **options)
        except Exception as error:
            said, status = str(error), getattr(error, "status_code", None)
            shape = next((name for name in ("response_format", "output_config") if name in options), None)
            if status not in (400, 422, 500, 501) or _OVERFLOW.search(said):
                raise
            if "max_completion_tokens" in said and "max_tokens" in options:
                options["max_completion_tokens"] = options.pop("max_tokens")
            elif "temperature" in said and "temperature" in options:
                del options["temperature"]
            elif shape and (status < 500 or _SCHEMA_REFUSED.search(said)):
                del options[shape]
            else:
                raise


def _whole(text: str, cut_short: bool) -> str:
    if cut_short:
        raise Unanswered("The model's answer was cut short at its limit of tokens")
    return text


def _explain(judge: JudgeConfig, error: Exception) -> Unanswered:
    if isinstance(error, Unanswered):
        return error
    said, status = without_secret(str(error), judge.key)[:400], getattr(error, "status_code", None)
    if status == 413 or (status not in (None, 429) and _OVERFLOW.search(said)):
        return Overflow(f"The text is too long for the model: {said}")
    if isinstance(error, AttributeError | TypeError | LookupError | ValueError):
        return Unanswered("The endpoint's reply is not a model's answer")
    return Unanswered(f"The model could not be asked: {said}")


def _ask_agent(config: Config, judge: JudgeConfig, question: Question, stop: Callable[[], bool]) -> str:
    agent = config.agents[
        choose_agent(config, judge.agent or ("judge" if "judge" in config.agents else None))
    ]
    words = command_line(agent)
    prompt = f"{question.instructions}\n\n{question.material}\n"
    for _ in range(judge.retries + 1):
        transcript = Transcript(lambda _: None, limits.DOCUMENT_BYTES, preset=bool(agent.preset))
        # In an empty folder it can neither change the work nor pick up the project's instructions.
        with tempfile.TemporaryDirectory(prefix="nexus-tui-judge-") as folder:
            ending = run_program(
                words, Path(folder), prompt, transcript.sinks, seconds=judge.timeout_seconds, stop=stop
            )
        transcript.end()
        if not (problem := transcript.failure or ending.problem):
            return transcript.response
        if ending.how in ("stopped", "unstartable"):
            break
    raise Unanswered(f"The judging agent failed: {problem}")
