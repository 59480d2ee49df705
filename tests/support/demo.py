"""The demo project at a fixed moment, and the keys that lead to each picture of it."""

from nexus_tui.core.workspace import Workspace
from nexus_tui.demo.project import build

MOMENT = 1_773_324_300.0
SCENES = {
    "now": "",
    "plan": "2",
    "tasks": "3jjjjjj",
    "runs": "4",
    "specs": "5",
    "history": "6",
    "doctor": "7",
    "decide": "dCookie for the web, header for the CLI",
    "close": "c",
    "diff": "5D",
    "archive": "5c",
}


def still_demo(folder, scene):
    root, home = build(folder.resolve(), MOMENT)
    if scene == "doctor":
        (root / ".nexus/history.json").write_bytes(
            b"\xef\xbb\xbf" + (root / ".nexus/history.json").read_bytes()
        )
        (root / "openspec/changes/limit-sign-in-attempts/.openspec.yaml").write_text("schema: [spec-driven\n")
    return Workspace(root, home=home, clock=lambda: MOMENT)
