"""`rebase`."""

from typing import Annotated

from nexus_tui.core.base.diff import unified
from nexus_tui.core.base.errors import Error, Refusal
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.rebase.conflicts import SIDES, RebaseConflict
from nexus_tui.core.openspec.rebase.rebase import RebasePlan, conflict_refusal
from nexus_tui.tools.documents import present
from nexus_tui.tools.openspec.answer import Answer, Document, Request, failure, guarded, root_of
from nexus_tui.tools.openspec.command import ChangeName, Option, command


@command(
    "rebase",
    "bring a change's deltas up to date with the specs",
    tool="Merge a change's deltas onto today's specs, keeping both its edits and those made since it was written. "
    "Use it on archive_spec_drift, or when validate says that a scenario would be deleted. Try dry_run first. On "
    "rebase_conflict nothing is written: read conflicts, and call again with resolve. For a text that is neither "
    "side's, write it into the delta, call again, and resolve what is left as change. For less, pass diffs: false.",
    effect="overwrites",
)
def rebase(
    request: Request,
    change: ChangeName,
    yes: Annotated[bool, Option("Consent to rewriting the deltas", short="-y")] = False,
    dry_run: Annotated[bool, Option("Change nothing; show each delta's diff")] = False,
    resolve: Annotated[
        str | None,
        Option("The side to take in each conflict: ID=change, ID=spec or ID=both, with commas between"),
    ] = None,
    diffs: Annotated[bool, Option("With or without the diffs")] = True,
) -> Answer:
    changes = request.changes()

    def work() -> Answer | Document:
        root, plan = {"root": root_of(request.library().root)}, None
        try:
            chosen, answers = _choices(resolve), dict[str, str]()
            # An answer can bring up a further question, so this goes round until none is answered.
            while True:
                plan = changes.plan_rebase(change, answers)
                found = {each.id: _answer(request, each, chosen, yes or dry_run) for each in plan.conflicts}
                if not (given := {name: text for name, text in found.items() if text is not None}):
                    break
                answers |= given
            if plan.conflicts:
                raise conflict_refusal(plan)
            if plan.changed and not dry_run:
                if not yes:
                    _confirm(request, plan)
                changes.rebase(plan)
            return {
                "rebase": _result(plan, dry_run, diffs and (yes or dry_run or not request.prompt)),
                **root,
            }
        except Error as error:
            conflicts = [each._asdict() for each in plan.conflicts] if plan else None
            return failure(
                error, "rebase_failed", {"rebase": None, **root, **present(conflicts=conflicts or None)}
            )

    return guarded("rebase_failed", {"rebase": None}, work)


def _choices(written: str | None) -> dict[str, str]:
    pairs = [each.partition("=") for each in (written or "").replace(",", " ").split()]
    if any(side not in SIDES for _, _, side in pairs):
        raise Refusal("invalid_arguments", "Write each choice as ID=change, ID=spec or ID=both")
    return {name: side for name, _, side in pairs}


def _answer(
    request: Request, conflict: RebaseConflict, chosen: dict[str, str], unattended: bool
) -> str | None:
    texts = {str(side): text for side, text in conflict.sides.items()}
    if conflict.id in chosen or unattended or request.prompt is None:
        return texts.get(chosen.get(conflict.id, ""))
    shown = "".join(f"\n--- {side}\n{text or '(deleted)'}\n" for side, text in texts.items())
    said = request.prompt(
        f"\n{conflict.spec}, “{conflict.requirement}”: {conflict.question}.\n{shown}\n"
        f"Keep which? [{'/'.join(texts)}, or Enter to stop] "
    ).strip()
    if side := next((side for side in texts if said and side.startswith(said.lower())), None):
        return texts[side]
    raise Refusal("rebase_conflict", "A conflict is left open; nothing was changed")


def _confirm(request: Request, plan: RebasePlan) -> None:
    what = f"This rewrites {count(len(plan.files), 'delta')}"
    preview = "".join(f"--- {each['spec']}\n{each['diff']}\n\n" for each in _diffs(plan))
    refusal = Refusal(
        "rebase_confirmation_required", what, fix="Add --yes to go ahead, or --dry-run to look."
    )
    request.confirm(f"{preview}{what}. Go ahead?", refusal, "rebase_cancelled")


def _diffs(plan: RebasePlan) -> list[Document]:
    return [
        {"spec": spec, "diff": unified(old.replace("\r\n", "\n"), (new or "").replace("\r\n", "\n"), 2)}
        for spec, old, new in plan.files
    ]


def _result(plan: RebasePlan, dry_run: bool, diffs: bool) -> Document:
    return present(
        change=plan.name,
        changed=plan.changed,
        specs=[each.spec for each in plan.files],
        notes=plan.notes,
        dryRun=dry_run or None,
        diffs=_diffs(plan) if diffs else None,
    )
