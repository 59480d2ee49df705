"""`nexus-tui diff --all`: all that the last graph run landed."""

from argparse import Namespace

from nexus_tui.cli.output import say, say_json
from nexus_tui.cli.patches import say_files, say_patch, size_of
from nexus_tui.core.base.text import count, one_line
from nexus_tui.core.delivery.commits import Landed
from nexus_tui.core.workspace import Workspace


def show(workspace: Workspace, args: Namespace) -> int:
    night = workspace.delivery.night()
    whole = night.as_one()
    if args.json:
        commits = [
            {"ref": each.task.known_as, "title": each.task.title, **each.summary()}
            | {"files": [file.summary() for file in each.result.files]}
            for each in night.tasks
        ]
        files = [file.summary() for file in whole.files]
        say_json({"files": files, "isolated": True, "branches": night.branches, "commits": commits})
        return 0
    say(
        one_line(
            f"{count(len(night.tasks), 'commit')} on {', '.join(night.branches)}: {size_of(whole.files)}"
        )
    )
    if args.commits:
        for each in night.tasks:
            say(f"\n{_heading(each)}")
            say_files(each.result.files)
            if not args.stat:
                say_patch(night.of(each).patch())
        return 0
    say("\n".join((*(f"  {_heading(each)}" for each in night.tasks), whole.caution)))
    say_files(whole.files)
    if whole.files and not args.stat:
        say_patch(whole.patch())
    return 0


def _heading(landed: Landed) -> str:
    risks = "; ".join(risk.in_words for risk in landed.risks)
    return one_line(
        f"{landed.commit[:7]} {landed.task.known_as} {landed.task.title}" + (f" ({risks})" if risks else "")
    )
