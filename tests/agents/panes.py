"""Starts a real agent on a screen of its own."""

import json
import time
from pathlib import Path

_READY = {
    "claude": "❯",
    "codex": "scripted",
    "gemini": "Type your message",
    "opencode": "Ask anything",
}


def get_past_first_run(name, root):
    """As if its user had already answered the agent's first-run questions."""
    home = Path.home()
    if name == "claude":
        known = home / ".claude.json"
        settings = json.loads(known.read_text()) if known.exists() else {}
        settings |= {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["no-real-key"]},
            "projects": {str(root): {"hasTrustDialogAccepted": True}},
        }
        known.write_text(json.dumps(settings))
    if name == "codex":
        with (home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{root}"]\ntrust_level = "trusted"\n')


def start(tmux, name, root, *args):
    get_past_first_run(name, root)
    pane = tmux.open(root, name, *args)
    if name == "codex":
        pane.sees("Hooks need review")
        # Codex drops the keys that come while it is still starting.
        for _ in range(5):
            pane.press("2", "Enter")
            time.sleep(3)
            if "Hooks need review" not in pane.screen:
                break
    pane.sees(_READY[name])
    return pane
