"""`rebase`."""

from typing import Annotated

from nexus_tui.core.base.diffs.diff import unified
from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import Error, Refusal
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.rebase.conflicts import SIDES, Answers
from nexus_tui.core.openspec.rebase.rebase import RebasePlan, conflict_refusal
from nexus_tui.core.openspec.service import Changes
from nexus_tui.tools.openspec.answer import Document, Invocation, failure, root_of
from nexus_tui.tools.openspec.command import ChangeName, Option, command


@command(
    "rebase",
    "bring a change's deltas up to date with the specs",
    tool="Merge a change's deltas onto today's specs, keeping both its edits and those made since it was written. "
    "Use it on archive_spec_drift, or when validate says that a scenario would be deleted; it can also remove or "
    "rename a scenario. Try dry_run first. On rebase_conflict nothing is written: read conflicts, and call again "
    "with resolve. Ask the user where the proposal does not tell. For a text that is neither side's, write it into "
    "the delta, call again, and resolve what is left as change. For less, pass diffs: false.",
    effect="overwrites",
)
def rebase(
    request: Invocation,
    change: ChangeName,
    yes: Annotated[bool, Option("Consent to rewriting the deltas", short="-y")] = False,
    dry_run: Annotated[bool, Option("Change nothing; show each delta's diff")] = False,
    resolve: Annotated[
        str | None,
        Option("The side to take in each conflict: ID=change, ID=spec or ID=both, with commas between"),
    ] = None,
    diffs: Annotated[bool, Option("With or without the diffs")] = True,
) -> Document:
    changes = request.changes()
    request.if_it_fails("rebase_failed", {"rebase": None})
    request.empty["root"] = root = root_of(request.library().root)
    plan = _resolved(changes, change, answers := dict[str, str](), _choices(resolve))
    while plan.conflicts:
        request.empty["conflicts"] = [each._asdict() for each in plan.conflicts]
        if yes or dry_run or not request.press:
            raise conflict_refusal(plan)
        answers |= _ask(request, plan, answers)
        plan = changes.plan_rebase(change, answers)
    request.empty.pop("conflicts", None)
    if plan.changed and not (dry_run or yes):
        _confirm(request, plan)
    if not dry_run and (plan.changed or (yes and plan.rewrite.files)):
        changes.rebase(plan)
    result = _result(plan, dry_run, diffs and (yes or dry_run or not request.press))
    refusals = [] if dry_run and plan.changed else changes.why_not_archivable(change)
    if refusals:
        result["archiveRefuses"] = [
            failure(each, "archive_error", {}).document["status"][0] for each in refusals
        ]
    return {"rebase": result, "root": root}


def _choices(written: str | None) -> dict[str, str]:
    pairs = [each.partition("=") for each in (written or "").replace(",", " ").split()]
    if any(side not in SIDES for _, _, side in pairs):
        raise Refusal("invalid_arguments", "Write each choice as ID=change, ID=spec or ID=both")
    return {name: side for name, _, side in pairs}


def _resolved(changes: Changes, name: str, answers: dict[str, str], chosen: dict[str, str]) -> RebasePlan:
    """Adds the chosen sides to `answers`. An answer can bring up a further question, so this goes round."""
    while True:
        plan = changes.plan_rebase(name, answers)
        texts = ((each.id, side, text) for each in plan.conflicts for side, text in each.sides.items())
        if not (given := {conflict: text for conflict, side, text in texts if chosen.get(conflict) == side}):
            return plan
        answers |= given


def _ask(request: Invocation, plan: RebasePlan, answers: Answers) -> Answers:
    """A person's answer to the first conflict, or an agent's to all."""
    assert request.press
    conflict = plan.conflicts[0]
    texts = {side[0]: text for side, text in conflict.sides.items()}
    keys = ", ".join(f"{side[0]} {label}" for side, label in conflict.labels.items())
    more = f"a hand all {len(plan.conflicts)} to an agent" if len(plan.conflicts) > 1 else "a ask an agent"
    key = request.press(f"\n{conflict.description}\n\n{keys}, {more}, q stop: ", "".join(texts) + "aq")
    if key == "q":
        raise Refusal("rebase_conflict", "A conflict is left open; nothing was changed")
    return {conflict.id: texts[key]} if key in texts else _ask_agent(request, plan.name, answers)


def _ask_agent(request: Invocation, name: str, answers: Answers) -> Answers:
    request.tell("The agent is reading the change…")
    try:
        found = request.ask_agent(name, answers)
    except Error as error:
        request.tell(str(error))
        return {}
    for conflict, text, reason in found:
        request.tell(f"[{conflict.id}] {conflict.label_of(text)}: {reason}")
    request.tell(f"The agent answered {count(len(found), 'question')}.")
    return {each.conflict.id: each.text for each in found}


def _confirm(request: Invocation, plan: RebasePlan) -> None:
    what = f"This rewrites {count(len(plan.files), 'delta')}" if plan.files else "This records your answers"
    if request.press is None:
        raise Refusal(
            "rebase_confirmation_required", what, fix="Add --yes to go ahead, or --dry-run to look."
        )
    diffs = (f"--- {each.spec}\n{_diff(*each.readable)}" for each in plan.files)
    statements = (
        f"Both sides edited “{each.requirement}”. It now reads:\n{each.text}" for each in plan.statements
    )
    if request.press("\n\n".join(["", *diffs, *statements, f"{what}. Go ahead? [y/n] "]), "ynq") != "y":
        raise Refusal("rebase_cancelled", "Cancelled; nothing was changed")


def _diff(old: str, new: str) -> str:
    return unified(old.replace("\r\n", "\n"), new.replace("\r\n", "\n"), 2)


def _result(plan: RebasePlan, dry_run: bool, diffs: bool) -> Document:
    return present(
        change=plan.name,
        changed=plan.changed,
        specs=[each.spec for each in plan.files],
        notes=plan.notes,
        statements=[each._asdict() for each in plan.statements] or None,
        dryRun=dry_run or None,
        diffs=[{"spec": each.spec, "diff": _diff(each.old, each.new or "")} for each in plan.files]
        if diffs
        else None,
    )
