"""A stand-in for the program `claude`, for the shop that the guides speak of. It is both the agent and the judge."""

import json
import re
import sys
from pathlib import Path

QUESTION = "Should the page be translated too?"


def work(prompt):
    title = prompt.partition("\n")[0].removeprefix("# ")
    if "help page" in title and "Answer:" not in prompt:
        return QUESTION, 0.28
    Path(f"{title.split()[-1]}.py").write_text(f'"""{title}."""\n')
    return "Done.", 1.18


def judge(material):
    if QUESTION in material and "Done." not in material:
        return json.dumps({"needsUser": True, "nextAction": QUESTION, "reasons": ["It asks."]}), 0.02
    criteria = re.search(r"^Acceptance criteria:\n(.+?)\n\n", material, re.MULTILINE | re.DOTALL)
    met = list(range(len(criteria[1].splitlines())))
    return json.dumps({"completedCriteria": met, "reasons": ["The diff shows it."]}), 0.02


if __name__ == "__main__":
    is_live = "--input-format" in sys.argv
    prompt = json.loads(sys.stdin.readline())["message"]["content"] if is_live else sys.stdin.read()
    said, cost = work(prompt) if prompt.startswith("# ") else judge(prompt)
    usage = {"input_tokens": 90_000, "output_tokens": 4_000}
    print(json.dumps({"type": "result", "result": said, "total_cost_usd": cost, "usage": usage}))
