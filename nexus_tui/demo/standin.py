"""The demo's agent and judge. They follow a script, but the real runner starts them and reads them."""

import json
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

QUESTION = (
    "Should the notes promise that old sessions keep working, or say that people may have to sign in again?"
)
_PROOF = "checked: "
_BEAT_SECONDS = 0.9


def _section(prompt: str, title: str) -> list[str]:
    found = re.search(rf"^{re.escape(title)}\n(.+?)(?:\n\n|\Z)", prompt, re.MULTILINE | re.DOTALL)
    return [re.sub(r"^(-|\d+\.) ", "", line) for line in found[1].splitlines()] if found else []


def _says(text: str) -> dict[str, Any]:
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def _runs(command: str, output: str) -> Iterator[dict[str, Any]]:
    yield {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "name": "Bash", "input": {"command": command}}]},
    }
    yield {"type": "user", "message": {"content": [{"type": "tool_result", "content": output}]}}


def work(prompt: str) -> Iterator[dict[str, Any]]:
    """The events of one turn. It changes no file."""
    answers = re.findall(r"^ *Answer: (.*)", prompt, re.MULTILINE)
    if answers:
        yield _says(f"Going by your answer: {answers[-1]}")
    else:
        yield _says("I will read how sign-in works today.")
        yield from _runs(
            "grep -rl session shop/", "shop/auth/views.py\nshop/auth/store.py\nshop/cli/login.py"
        )
        yield _says("Three places touch sessions. Drafting the change.")
    if "upgrade notes" in prompt and not answers:
        yield _says(f"I need a decision before I can finish. {QUESTION}")
        return
    proof = "\n".join(_PROOF + each for each in _section(prompt, "## Acceptance criteria"))
    yield from _runs("make check", f"{proof}\n14 passed in 0.8s")
    yield _says("Done. `make check` covers each criterion, and passes.")


def verdict(material: str) -> dict[str, Any]:
    criteria = _section(material, "Acceptance criteria:")
    met = [at for at, each in enumerate(criteria) if _PROOF + each in material]
    if QUESTION in material and not met:
        return {
            "needsUser": True,
            "nextAction": QUESTION,
            "reasons": ["The agent stopped to ask, and no plan or spec settles it."],
            "recommendation": "Say that people may have to sign in again: the migration is not tested yet.",
            "rejectedAlternatives": [{"option": "Promise nothing", "reason": "support will be asked anyway"}],
            "confidence": 0.7,
        }
    return {
        "completedCriteria": met,
        "reasons": [f"`make check` ran, and its output names {len(met)} of {len(criteria)} criteria."],
        "recommendation": "Accept it." if len(met) == len(criteria) else "Ask for the missing evidence.",
        "uncertainty": "This is the demo's scripted judge.",
        "confidence": 0.9,
    }


if __name__ == "__main__":
    if sys.argv[1] == "judge":
        print(json.dumps(verdict(sys.stdin.read())))
    else:
        for event in work(sys.stdin.read()):
            print(json.dumps(event), flush=True)
            time.sleep(_BEAT_SECONDS)
