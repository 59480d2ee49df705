"""`nexus-tui doctor`: every finding, with its file, line and fix."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import Any

from nexus_tui.cli.output import say, say_json
from nexus_tui.core import user_writes
from nexus_tui.core.base import log
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.base.text import count, one_line
from nexus_tui.core.needs.doctor import diagnose, findings_to_repair, worst_first
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    if args.dry_run and not args.fix:
        raise InvalidInput("--dry-run goes with --fix")
    workspace = Workspace.open(args.root, readonly=args.readonly or args.dry_run or not args.fix)
    repairs = _fix(workspace, (lambda _: None) if args.json else say, args.dry_run) if args.fix else []
    findings = diagnose(workspace.observer.refresh())
    if workspace.config.keys:
        # Imported late: checking the keys loads much of the dashboard.
        from nexus_tui.tui.commands.remapping import keys_for

        findings = worst_first([*findings, *keys_for(workspace.config, workspace.home.config_file).findings])
    if args.json:
        say_json(
            {
                "status": [_document(finding) for finding in findings],
                "log": log.location(),
                **({"repairs": repairs} if args.fix else {}),
            }
        )
    else:
        for finding in findings:
            say(one_line(f"{finding.severity}: {finding.message} [{finding.code}]"))
            for label, text in (("at", finding.place(workspace.root)), ("fix", finding.fix)):
                if text:
                    say(one_line(f"  {label}: {text}"))
        say(one_line(f"Log: {log.location()}"))
        totals = Counter(finding.severity for finding in findings)
        say(
            ", ".join(count(n, "note" if kind == "info" else kind) for kind, n in totals.items())
            or "No findings."
        )
        if repairs and findings and not args.dry_run:
            made = sum("backup" in repair for repair in repairs)
            say(f"Made {made} of {count(len(repairs), 'repair')}, as listed at the top.")
    failed = any("error" in repair for repair in repairs)
    return int(failed or (args.strict and any(finding.severity == "error" for finding in findings)))


def _fix(workspace: Workspace, tell: Callable[[str], None], dry_run: bool) -> list[dict[str, str]]:
    reports: list[dict[str, str]] = []
    for finding in findings_to_repair(workspace.observer.refresh):
        report = {"code": finding.code, "file": str(finding.file)}
        try:
            repair = user_writes.plan_repair(workspace, finding)
            report["action"] = repair.summary
            tell(one_line(f"{'would fix' if dry_run else 'fixing'}: {repair.summary}"))
            if not dry_run:
                report["backup"] = str(user_writes.repair(workspace, repair))
                tell(f"  done; backup in {report['backup']}")
        except Error as error:
            report["error"] = str(error)
            tell(one_line(f"  not fixed: {error}"))
        reports.append(report)
    return reports


def _document(finding: Diagnostic) -> dict[str, Any]:
    place = {"file": finding.file and str(finding.file), "line": finding.line}
    return finding.envelope() | {key: value for key, value in place.items() if value}
