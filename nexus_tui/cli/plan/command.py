"""`nexus-tui plan`: drafts tasks from an idea, a list or GitHub issues, shows them, and accepts them if told to."""

import signal
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from nexus_tui.cli.output import YES, answer_to, say, say_json, say_wrapped
from nexus_tui.cli.plan.text import draft_document, draft_text
from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Error, InvalidInput, NotFound, ReadOnly
from nexus_tui.core.base.text import count
from nexus_tui.core.plan_drafts import review
from nexus_tui.core.plan_drafts.draft import PlanDraft
from nexus_tui.core.plan_drafts.github_issues import IssueQuery
from nexus_tui.core.plan_drafts.inputs import read_input
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    if args.readonly and args.yes:
        raise ReadOnly
    workspace = Workspace.open(args.root, readonly=args.readonly)
    draft = _draft(workspace, args)
    concerns = review.concerns(draft, work.tasks if (work := workspace.tasks.current()) else ())
    if not args.json:
        say_wrapped(
            draft_text(draft, concerns) if draft.tasks else "\n".join((*draft.notes, "Nothing to add."))
        )
    elif draft.source == "issues" and args.yes:
        say(draft_text(draft, concerns), sys.stderr)
    answer = ""
    if draft.tasks and not args.readonly:
        answer = "y" if args.yes else _ask(args, "\nr reviews it in the dashboard. Accept it?")
    accepted = None
    if answer in YES:
        label = f"accepted {count(len(draft.tasks), 'task')}"
        accepted = user_writes.perform(workspace, label, partial(workspace.plan_drafts.accept, draft))
    if args.json:
        say_json(draft_document(draft, concerns, accepted))
    elif accepted:
        first, last = accepted.tasks[0], accepted.tasks[-1]
        decide = f" Decide {', '.join(accepted.questions)} in the dashboard." if accepted.questions else ""
        added = first if first == last else f"{first} to {last}"
        say_wrapped(f"\nAdded {added}.{decide} `nexus-tui run --all` starts the work.")
    elif answer == "r":
        from nexus_tui.cli.dashboard import show

        workspace.observer.refresh("state")
        return show(workspace, args, f"draft:{draft.id}")
    elif draft.tasks and not args.readonly:
        say_wrapped(
            "\nThe project is unchanged. The draft waits in the dashboard; `nexus-tui plan --yes` accepts it."
        )
    return 0


def _draft(workspace: Workspace, args: Namespace) -> PlanDraft:
    drafts = workspace.plan_drafts
    if args.issue or args.label:
        draft = drafts.from_issues(IssueQuery(args.issue or (), args.label))
        if draft.tasks and args.agent:
            say_wrapped(draft_text(draft, ()), sys.stderr)
            if not (args.yes or _ask(args, "\nGive this text to the agent?") in YES):
                raise InvalidInput("No agent was started. Read the issues above; --yes gives them to it")
            return _by_agent(
                workspace, draft, args.agent, "Turn these issues into tasks that follow the rules."
            )
    elif args.text is None and args.file is None:
        return _last(workspace, args)
    else:
        file = Path(args.file).expanduser() if args.file else None
        text = read_input(file) if file or args.text == "-" else args.text or ""
        if not args.no_agent:
            if not (workspace.config.agents or workspace.config.mistake_in("agents")):
                raise NotFound("No agent is set up. P in the dashboard chooses one; --no-agent reads a list")
            return _by_agent(workspace, drafts.from_idea(text), args.agent)
        draft = drafts.from_list(text, file)
    return draft if args.readonly or not draft.tasks else drafts.keep(draft)


def _last(workspace: Workspace, args: Namespace) -> PlanDraft:
    draft = workspace.plan_drafts.latest()
    if draft.is_drafting(workspace.clock()):
        raise Error(f"An agent is still drafting “{draft.topic}”")
    if draft.tasks:
        return draft
    if args.agent:
        return _by_agent(workspace, draft, args.agent)
    raise Error(f"{draft.trouble(workspace.clock()) or 'The draft has no tasks'}. --agent NAME tries again")


def _by_agent(workspace: Workspace, draft: PlanDraft, agent: str | None, remark: str = "") -> PlanDraft:
    drafts = workspace.plan_drafts
    draft = drafts.begin(draft, agent, remark)
    for number in (signal.SIGTERM, signal.SIGHUP):
        # Like Ctrl+C, they then end the agent and keep the idea.
        signal.signal(number, signal.default_int_handler)
    done = drafts.carry_out(draft.id, lambda step: say(step, sys.stderr))
    if done is None or done.failure:
        spent = f" ({done.usage.price} spent)" if done and done.usage and done.usage.price else ""
        raise Error(f"{done.failure if done else 'The draft was discarded'}{spent}. The project is unchanged")
    return done


def _ask(args: Namespace, question: str) -> str:
    """The answer, which is empty where there is no terminal to ask in."""
    if args.json or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return ""
    return answer_to(question)
