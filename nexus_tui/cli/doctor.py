"""`nexus-tui doctor`: every finding, with its file, line and fix."""

from argparse import Namespace
from collections import Counter
from typing import Any

from nexus_tui.cli.output import say, say_json
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.text import count, one_line
from nexus_tui.core.doctor import diagnose
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    workspace = Workspace.open(args.root, readonly=True)
    findings = diagnose(workspace.observer.refresh())
    if args.json:
        say_json({"status": [_document(finding) for finding in findings]})
    else:
        for finding in findings:
            say(one_line(f"{finding.severity}: {finding.message} [{finding.code}]"))
            for label, text in (("at", finding.place(workspace.root)), ("fix", finding.fix)):
                if text:
                    say(one_line(f"  {label}: {text}"))
        totals = Counter(finding.severity for finding in findings)
        say(
            ", ".join(count(n, "note" if kind == "info" else kind) for kind, n in totals.items())
            or "No findings."
        )
    return int(args.strict and any(finding.severity == "error" for finding in findings))


def _document(finding: Diagnostic) -> dict[str, Any]:
    place = {"file": finding.file and str(finding.file), "line": finding.line}
    return finding.envelope() | {key: value for key, value in place.items() if value}
