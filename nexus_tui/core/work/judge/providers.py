"""Gets a whole answer to a whole question from the configured model or agent, or says why there is none."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.config.settings import Config, JudgeConfig
from nexus_tui.core.base.secrets import Secrets
from nexus_tui.core.work.agents.read_only import ReadOnlyAgent
from nexus_tui.core.work.judge.endpoints import Overflow, Reply, TooManyTokensAsked, Unanswered, request
from nexus_tui.core.work.judge.endpoints import Question as Question
from nexus_tui.core.work.judge.truncation import was_cut
from nexus_tui.core.work.store.usage import Usage

_BACK_OFF_SECONDS = 8
_MORE_TOKENS = (1, 4, 16)
"""A model that thinks first can use up its tokens before it answers, so it is asked again with more."""

Stop = Callable[[], bool]
Spend = Callable[[Usage], None]


def ask(config: Config, question: Question, stop: Stop = lambda: False, spend: Spend = lambda _: None) -> str:
    """`spend` is told what each reply took, also one that is of no use."""
    judge, secrets = config.judge, secrets_of(config)
    assert judge
    if judge.provider == "agent":
        return _ask_agent(config, judge, question, stop, spend)
    if not (judge.key or judge.base_url):
        raise Unanswered(f"The model's key is missing: ${judge.key_variable} is not set")
    cut_short = ""
    for factor in _MORE_TOKENS:
        tokens = question.max_tokens * factor
        try:
            reply = _await_reply(judge, question._replace(max_tokens=tokens), secrets, stop)
        except TooManyTokensAsked as error:
            if not cut_short:
                raise
            raise Unanswered(
                f"{cut_short}, and {tokens} are too many. Raise max_tokens under [judge]"
            ) from error
        spend(reply.usage)
        if reply.refusal:
            raise Unanswered(f"The model refused to answer: {secrets.hide(str(reply.refusal))[:400]}")
        if was_cut(question.material, reply.usage.input_tokens, question.window):
            raise Overflow(
                f"The text is too long for the model: its server cut the prompt to {reply.usage.input_tokens} tokens. "
                "Give it a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)",
                reply.usage.input_tokens,
            )
        if not reply.cut_short:
            return reply.text
        cut_short = f"The model's answer was cut short at {tokens} tokens"
    raise Unanswered(f"{cut_short}. Raise max_tokens under [judge]")


def _await_reply(judge: JudgeConfig, question: Question, secrets: Secrets, stop: Stop) -> Reply:
    reply: Future[Reply] = Future()

    def work() -> None:
        try:
            reply.set_result(request(judge, question, secrets))
        except Unanswered as error:
            reply.set_exception(error)

    # The SDKs time each read, so a server that dribbles would never time out; nor can they be interrupted.
    threading.Thread(target=work, daemon=True).start()
    deadline = time.monotonic() + (judge.timeout_seconds + _BACK_OFF_SECONDS) * (judge.retries + 1)
    while not wait([reply], 0.1).done:
        if stop() or time.monotonic() > deadline:
            raise Unanswered("The model did not answer in time")
    return reply.result()


def _ask_agent(config: Config, judge: JudgeConfig, question: Question, stop: Stop, spend: Spend) -> str:
    name = judge.agent or ("judge" if "judge" in config.agents else None)
    for _ in range(judge.retries + 1):
        with ReadOnlyAgent(
            config, name, schema=question.schema, seconds=judge.timeout_seconds, stop=stop
        ) as agent:
            answer = agent.ask(f"{question.instructions}\n\n{question.material}\n")
        spend(answer.usage)
        if not answer.problem:
            return answer.text
        if answer.how in ("stopped", "unstartable"):
            break
    raise Unanswered(f"The judging agent failed: {answer.problem}")
