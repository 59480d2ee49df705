"""`nexus-tui pr`: shows what would be sent, and then pushes it and opens or updates its pull request."""

import sys
from argparse import Namespace

from nexus_tui.cli.output import YES, answer_to, say, say_json, say_wrapped
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.home import refuse_inside_a_run
from nexus_tui.core.base.text import count, one_line
from nexus_tui.core.delivery.draft import Draft
from nexus_tui.core.work.store.pull_status import PullStatus
from nexus_tui.core.work.store.pulls import Pull
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    refuse_inside_a_run("pr")
    delivery = Workspace.open(args.root, readonly=args.readonly).delivery
    drafts = [
        delivery.draft(branch, args.base)
        for branch in ([args.branch] if args.branch else delivery.branches())
    ]
    if args.branch and drafts[0].copied_from:
        raise InvalidInput(
            f"{args.branch} is the base, which is never pushed to. Without a branch, pr sends its work as a new one"
        )
    asks = not (args.yes or args.dry_run) and sys.stdin.isatty()
    if asks or not args.json:
        say_wrapped("\n\n".join(map(_preview, drafts)), sys.stderr if args.json else sys.stdout)
    if args.dry_run or not (args.yes or (asks and answer_to("\nSend it?", sys.stderr) in YES)):
        if args.json:
            _say_documents([_draft_document(each) | {"pushed": False} for each in drafts])
        else:
            say("\nNothing was sent." + ("" if asks or args.dry_run else " Add --yes to send it."))
        return 1 if asks else 0
    pulls = [delivery.wait_for(delivery.send(each, as_draft=args.draft)) for each in drafts]
    if args.json:
        pairs = zip(drafts, pulls, strict=True)
        _say_documents(
            [_draft_document(each) | pull.summary() | {"pushed": pull.was_sent} for each, pull in pairs]
        )
    for pull in pulls if not args.json else ():
        say_wrapped(f"\n{outcome_text(pull)}", sys.stdout if pull.was_sent else sys.stderr)
    return 0 if all(pull.was_sent for pull in pulls) else 1


def outcome_text(pull: Pull) -> str:
    clash = f"\n{pull.clash.reason}. In the dashboard, its row has an agent mend that." if pull.clash else ""
    if pull.status is PullStatus.UNPUSHED:
        return f"Not pushed: {count(pull.ahead, 'task')} on {pull.branch}. `nexus-tui pr` sends that."
    if pull.sending:
        return f"{pull.branch}: {pull.trouble}. A dashboard or `nexus-tui worker` tries again."
    if not pull.was_sent:
        return f"{pull.branch}: {pull.problem}" if pull.problem else f"{pull.branch} was not pushed.{clash}"
    if pull.number:
        return f"Pull request {pull.name}: {pull.url}{clash}"
    return (
        f"{pull.branch} is pushed."
        + (f" Open its pull request here:\n{pull.url}" if pull.url else "")
        + clash
    )


def _preview(draft: Draft) -> str:
    return "\n".join([*(f"{label:8}{one_line(text)}" for label, text in draft.facts()), "", draft.body])


def _draft_document(draft: Draft) -> Raw:
    route, known = draft.route, {"number": draft.existing["number"]} if draft.existing else {}
    names = {"branch": route.branch, "remote": route.remote.name, "base": route.base}
    return {
        **names,
        **known,
        "title": draft.title,
        "body": draft.body,
        "tasks": [each.task.known_as for each in draft.tasks],
    }


def _say_documents(documents: list[Raw]) -> None:
    """Nearly always there is one, so the first stands at the top level too."""
    say_json({**documents[0], "pullRequests": documents})
