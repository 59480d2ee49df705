"""The idea that the demo begins with, and the plan that its stand-in planner drafts."""

import json
import re
from typing import Any

IDEA = "Sell gift cards. People buy one for any amount, and pay with it at checkout until it is used up."
READS = ("README.md", "shop/routes.py", "shop/messages.py", "tests/test_pages.py")

Outline = dict[str, Any]


def _task(key: str, title: str, criterion: str, *needs: str, **more: object) -> dict[str, object]:
    return {"key": key, "title": title, "criteria": [criterion], "needs": needs, **more}


CARDS: Outline = {
    "topic": "Gift cards",
    "questions": [{"key": "expiry", "title": "Do gift cards expire?", "options": ["Never", "After a year"]}],
    "tasks": [
        _task("store", "Keep gift cards", "A new card holds its amount, in cents.", files=["shop/cards.py"]),
        _task(
            "sell",
            "Sell a gift card",
            "Each card gets a code of its own.",
            "store",
            files=["shop/selling.py"],
        ),
        _task(
            "pay",
            "Pay with a gift card",
            "A balance never falls below zero.",
            "store",
            files=["shop/paying.py"],
        ),
        _task("terms", "Write the cards' terms", "They say when a card expires.", question="expiry"),
        _task("news", "Announce gift cards", "The news links to the terms.", "sell", "pay", "terms"),
    ],
}


def outline(prompt: str) -> Outline:
    """Anything but the demo's own idea gets a plan in name only: there is no model to think about it."""

    def section(title: str) -> str:
        found = re.search(rf"^## {title}\n\n(.*?)\n\n## ", prompt, re.MULTILINE | re.DOTALL)
        return found[1] if found else ""

    if so_far := section("The draft so far"):
        draft: Outline = json.loads(so_far.partition("\n\n")[2])
        remark = " ".join(section("What the user asks now").partition(" (Typed")[0].split())[:60]
        added = _task(
            f"remark-{len(prompt)}", f"As you asked: {remark}", "It is done.", draft["tasks"][0]["key"]
        )
        return draft | {"tasks": [*draft["tasks"], added]}
    request = section("The request") or section("The task to split")
    if "gift card" in request.lower() and section("The request"):
        return CARDS
    topic = request.partition("\n")[0][:40]
    parts = [
        _task("one", f"Begin: {topic}", "Half is done."),
        _task("two", f"Finish: {topic}", "All is done.", "one"),
    ]
    return {"topic": topic, "tasks": parts}
