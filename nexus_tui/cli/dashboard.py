"""`nexus-tui` with no command: opens the dashboard, on a project or on the demo."""

import os
import sys
from argparse import Namespace

from nexus_tui.core.base import garbage
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.text import one_line
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    if not args.demo:
        return show(Workspace.open(args.root, readonly=args.readonly), args)
    if args.root:
        raise InvalidInput("--demo makes its own temporary project, so it cannot be used with --root")
    _need_terminal()
    from nexus_tui.demo.session import demo_workspace

    with demo_workspace(readonly=args.readonly) as workspace:
        return show(workspace, args)


def show(workspace: Workspace, args: Namespace, ref: str | None = None) -> int:
    _need_terminal()
    with garbage.kept_for_good():
        from nexus_tui.tui.app import Dashboard
        from nexus_tui.tui.main_screen import Options
        from nexus_tui.tui.safety import terminal_guard

    app = Dashboard(
        Fleet(workspace, args.roots),
        Options(view=args.view, ascii=args.ascii, theme=args.theme, demo=args.demo, ref=ref),
    )
    with terminal_guard():
        app.run()
    if not sys.stdout.isatty():
        # The terminal was closed. Python would fail on its way out, at flushing what is left for it.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    print(app.alerts.farewell, end="")
    if app.crash:
        raise app.crash
    for scene in () if args.demo else (shown := app.main.browser.selection.scene, *shown.others):
        if left := scene.snapshot.durable.left_behind():
            print(
                one_line(f"In {scene.name}: {left} Runs go on without the dashboard, and their work is kept.")
            )
    return app.return_code or 0


def _need_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InvalidInput("the dashboard needs a terminal. In a script or a pipe, use `nexus-tui status`")
