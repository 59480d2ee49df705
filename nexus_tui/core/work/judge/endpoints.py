"""One request to a model's server, through the OpenAI or the Anthropic SDK, and the true reason if it fails."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from nexus_tui.core.base.config.settings import JudgeConfig
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.secrets import Secrets
from nexus_tui.core.work.agents.meter import counted, money
from nexus_tui.core.work.store.usage import Usage

_CONTEXT_FULL = re.compile(r"context.{0,20}(length|size|window|limit)", re.IGNORECASE)
_TOO_LONG = re.compile(r"too (long|large)|too many tokens", re.IGNORECASE)
_TOO_MANY_ASKED = re.compile(
    r"max_?(completion_|output_|new_)?tokens\W.{0,60}(too (large|high|big)|>|at most|less than|exceed|range)",
    re.IGNORECASE,
)
_RAN_OUT = re.compile(r"output limit was reached|higher max_(completion_|output_)?tokens", re.IGNORECASE)
_SCHEMA_REFUSED = re.compile(r"schema|format|output_config|grammar|structured", re.IGNORECASE)


class Question(NamedTuple):
    instructions: str
    material: str
    max_tokens: int
    schema: Raw | None = None
    window: int | None = None
    """The number of tokens to which the server has cut a longer question."""


class Reply(NamedTuple):
    text: str
    usage: Usage
    cut_short: bool = False
    refusal: str | None = None


class Unanswered(Error):
    """The message says why."""


class Overflow(Unanswered):
    """The question is too long for the model."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class TooManyTokensAsked(Unanswered):
    """The model cannot give an answer as long as the question allows."""


class _ErrorBody(Exception):
    """Some gateways send an error with status 200."""

    status_code = 200


def request(judge: JudgeConfig, question: Question, secrets: Secrets) -> Reply:
    try:
        return (_ask_openai if judge.provider == "openai" else _ask_anthropic)(judge, question)
    except Unanswered:
        raise
    except Exception as error:
        # OpenAI answers with an error when a model's reasoning has used up every token.
        if getattr(error, "status_code", None) in (200, 400) and _RAN_OUT.search(str(error)):
            return Reply("", Usage(), cut_short=True)
        raise _explain(error, secrets.hide(str(error))[:400]) from error


def _client_options(judge: JudgeConfig) -> dict[str, Any]:
    # A local server needs no key, but the SDKs insist on one.
    key = judge.key or "none"
    return {
        "api_key": key,
        "base_url": judge.address,
        "timeout": judge.timeout_seconds,
        "max_retries": judge.retries,
    }


def _ask_openai(judge: JudgeConfig, question: Question) -> Reply:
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
    choice, figures = _without_error(reply["choices"][0]), reply.get("usage") or {}
    content = choice["message"].get("content") or ""
    parts = [part.get("text", "") for part in content] if isinstance(content, list) else [content]
    filtered = (
        "its content filter stopped the answer" if choice.get("finish_reason") == "content_filter" else None
    )
    usage = counted(figures, ("prompt_tokens",), ("completion_tokens",))
    return Reply(
        "".join(parts),
        usage.but(cost_usd=money(figures.get("cost"))),
        choice.get("finish_reason") == "length",
        choice["message"].get("refusal") or filtered,
    )


def _ask_anthropic(judge: JudgeConfig, question: Question) -> Reply:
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
    text = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
    inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    ended = reply.get("stop_reason")
    if ended == "model_context_window_exceeded":
        raise Overflow("The text is too long for the model: no room was left for its answer")
    why = (reply.get("stop_details") or {}).get("explanation") or text or "it gave no reason"
    return Reply(
        text,
        counted(reply.get("usage") or {}, inputs),
        ended == "max_tokens",
        why if ended == "refusal" else None,
    )


def _with_less(create: Callable[..., Any], options: dict[str, Any], **needed: Any) -> Raw:
    """Tries again without whichever option the endpoint does not take."""
    while True:
        try:
            reply = create(**needed, **options)
        except Exception as error:
            said, status = str(error), getattr(error, "status_code", None)
            shape = next((name for name in ("response_format", "output_config") if name in options), None)
            about_size = any(
                each.search(said) for each in (_CONTEXT_FULL, _TOO_LONG, _TOO_MANY_ASKED, _RAN_OUT)
            )
            if status not in (400, 422, 500, 501) or about_size:
                raise
            if "max_completion_tokens" in said and "max_tokens" in options:
                options["max_completion_tokens"] = options.pop("max_tokens")
            elif "temperature" in said and "temperature" in options:
                del options["temperature"]
            elif shape and (status < 500 or _SCHEMA_REFUSED.search(said)):
                del options[shape]
            else:
                raise
        else:
            return _without_error(reply.to_dict(warnings=False))


def _without_error(body: Raw) -> Raw:
    if error := body.get("error"):
        raise _ErrorBody(error.get("message") or error if isinstance(error, dict) else error)
    return body


def _explain(error: Exception, said: str) -> Unanswered:
    status = getattr(error, "status_code", None)
    if status not in (None, 429):
        if _TOO_MANY_ASKED.search(said) and not _CONTEXT_FULL.search(said):
            return TooManyTokensAsked(
                f"The model allows fewer tokens. Lower max_tokens under [judge]: {said}"
            )
        if status == 413 or _CONTEXT_FULL.search(said) or _TOO_LONG.search(said):
            return Overflow(f"The text is too long for the model: {said}")
    if isinstance(error, AttributeError | TypeError | LookupError | ValueError):
        return Unanswered("The endpoint's reply is not a model's answer")
    return Unanswered(f"The model could not be asked: {said}")
