"""The demo's agent and judge. They follow a script, but the real runner starts them and reads them."""

import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nexus_tui.demo import idea, shop, team

Event = dict[str, Any]
QUESTIONS = {
    "Write upgrade notes": (
        "Should the notes promise that old sessions keep working, or say that people may have to sign in again?",
        "Say that people may have to sign in again: the migration is not tested yet.",
    ),
    "Release behind a flag": (
        "Should the flag be on or off on the day of the release?",
        "Off: the warehouse CLI is released only next month.",
    ),
}
"""What the agent asks on a task, and what the judge recommends."""
_PROOF = "checked: "
# Made-up figures, in the form in which Claude Code reports its own.
_BILL = {"type": "result", "total_cost_usd": 0.14, "usage": {"input_tokens": 24_000, "output_tokens": 1_900}}
_CONFLICT_MARKER = re.compile(r"^(<{7}|={7}|>{7}).*\n|^\|{7}(?:.*\n)*?(?=={7})", re.MULTILINE)
_COMMENT = re.compile(r"^ *(?:- )?\d+\. (\S+?)(?::(\d+)\S*)?(?: \(.*\))?\n(?: +>.*\n)* +(.*)", re.MULTILINE)
_REVIEW = re.compile(r"^A review of (\S+):(\d+):\n> .*\n> \S+: (.*)", re.MULTILINE)


def _section(prompt: str, title: str) -> list[str]:
    found = re.search(rf"^{re.escape(title)}\n(.+?)(?:\n\n|\Z)", prompt, re.MULTILINE | re.DOTALL)
    return [re.sub(r"^(-|\d+\.) ", "", line) for line in found[1].splitlines()] if found else []


def _says(text: str) -> Event:
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def _uses(tool: str, target: str, output: str) -> Iterator[Event]:
    given = {"command" if tool == "Bash" else "file_path": target}
    yield {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": tool, "input": given}]}}
    yield {"type": "user", "message": {"content": [{"type": "tool_result", "content": output}]}}


def _edit(folder: Path, edit: shop.Edit) -> Iterator[Event]:
    path = folder / edit.path
    text = path.read_text("utf-8") if path.exists() else ""
    if edit.new not in text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace(edit.old, edit.new) if edit.old else text + edit.new, "utf-8")
        yield from _uses("Edit", edit.path, "Saved.")


def _mend(prompt: str, title: str, folder: Path) -> Iterator[Event]:
    """Deals with whatever the work came back for: a conflict, a failed check, or the user's comments."""
    for path in sorted(folder.glob("shop/*.py")):
        if "<<<<<<<" in (text := path.read_text("utf-8")):
            yield _says(f"Another task changed {path.name} too. Both additions belong there.")
            path.write_text(_CONFLICT_MARKER.sub("", text), "utf-8")
            yield from _uses("Edit", f"shop/{path.name}", "Saved.")
    for edit in shop.AFTER_A_FAILED_CHECK.get(title, ()) if "FAILED" in prompt else ():
        yield _says("The check is right: I never looked at the expiry.")
        yield from _edit(folder, edit)
    # From the last line upwards, so that the numbers of the others stay right.
    for name, number, comment in reversed(_COMMENT.findall(prompt) + _REVIEW.findall(prompt)):
        if name.endswith((".py", ".md")) and (path := folder / name).is_file():
            lines = path.read_text("utf-8").splitlines(keepends=True)
            at = min(len(lines), max(0, int(number or 1) - 1))
            indent = re.sub(r"\S.*|\n", "", "".join(lines[at : at + 1]))
            lines.insert(at, f"{indent}{'#' if name.endswith('.py') else '>'} As you asked: {comment}\n")
            path.write_text("".join(lines), "utf-8")
            yield from _uses("Edit", name, "Saved.")
    for name in re.findall(r"^> (\S+):1: no licence header", prompt, re.MULTILINE):
        (folder / name).write_text(f"{team.LICENCE}\n{(folder / name).read_text('utf-8')}", "utf-8")
        yield from _uses("Edit", name, "Saved.")


def work(prompt: str, folder: Path) -> Iterator[Event]:
    """The events of one turn, which makes its edits in `folder`."""
    title = prompt.partition("\n")[0].removeprefix("# ")
    if title == "Rehearsal":
        yield from _edit(folder, shop.Edit("rehearsal.txt", "ready\n"))
        yield from _uses("Bash", "sh check.sh", "OK")
        yield _BILL
        return
    answers = re.findall(r"^ *Answer: (.*)", prompt, re.MULTILINE)
    note = shop.Edit(f"docs/{re.sub(r'[^a-z0-9]+', '-', title.lower())[:40]}.md", f"# {title}\n\nDone.\n")
    edits = shop.EDITS.get(title, (note,))
    if title.startswith(("Follow up on", "Merge ")) or (folder / edits[0].path).exists():
        yield from _mend(prompt, title, folder)
    else:
        if answers:
            yield _says(f"Going by your answer: {answers[-1]}")
        else:
            yield _says("I will read how sign-in works today.")
            yield from _uses("Bash", "grep -rl sign shop/", "shop/messages.py\nshop/routes.py")
        if title in QUESTIONS and not answers:
            yield _says(f"I need a decision before I can finish. {QUESTIONS[title][0]}")
            yield _BILL
            return
        for edit in edits:
            yield from _edit(folder, edit)
    yield _says("\n".join(["Done.", *(_PROOF + each for each in _section(prompt, "## Acceptance criteria"))]))
    yield _BILL


def plan(prompt: str) -> Iterator[Event]:
    for path in idea.READS:
        yield from _uses("Read", path, "…")
    yield _BILL | {"result": json.dumps(idea.outline(prompt))}


def verdict(material: str) -> dict[str, Any]:
    criteria = _section(material, "Acceptance criteria:")
    met = [at for at, each in enumerate(criteria) if _PROOF + each in material and "FAILED" not in material]
    if "$ cat hello.txt" in material:
        met = [0]  # A rehearsal's made-up work.
    for question, advice in QUESTIONS.values():
        if question in material and _PROOF not in material:
            return {
                "needsUser": True,
                "nextAction": question,
                "reasons": ["The agent stopped to ask, and no plan or spec settles it."],
                "recommendation": advice,
                "rejectedAlternatives": [
                    {"option": "Leave it open", "reason": "the task cannot be finished"}
                ],
                "confidence": 0.7,
            }
    return {
        "completedCriteria": met,
        "reasons": [f"The diff and the check bear out {len(met)} of {len(criteria)} criteria."],
        "recommendation": "Accept it."
        if len(met) == len(criteria)
        else "Send it back with the check's output.",
        "uncertainty": "This is the demo's scripted judge.",
        "confidence": 0.9,
    }


if __name__ == "__main__":
    if sys.argv[1] == "judge":
        print(
            json.dumps(
                {"type": "result", "result": json.dumps(verdict(sys.stdin.read())), "total_cost_usd": 0.02}
            )
        )
    else:
        asked = sys.stdin.read()
        for event in plan(asked) if asked.startswith("# Draft a plan") else work(asked, Path.cwd()):
            print(json.dumps(event), flush=True)
            time.sleep(float(sys.argv[2]))
