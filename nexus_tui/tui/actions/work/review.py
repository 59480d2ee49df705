"""`a` on a result: its criteria and its files, and the decision on it."""

import asyncio
from functools import partial

from nexus_tui.core.base.text import count
from nexus_tui.core.user.comments import Comment
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.results import ChangedFile
from nexus_tui.core.work.tasks.requests import Close
from nexus_tui.tui.actions.work import code
from nexus_tui.tui.actions.work.durable import command, task_now, task_of
from nexus_tui.tui.actions.work.landing import confirm_discard
from nexus_tui.tui.commands.areas.results import DIFF
from nexus_tui.tui.commands.areas.runs import REVIEW
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.picker import Choice
from nexus_tui.tui.dialogs.review import Review, ReviewKey
from nexus_tui.tui.present import receipts, results
from nexus_tui.tui.present.lines import Span, dim, line, width_of
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.results import result_page, same_result
from nexus_tui.tui.subjects.work import Runnable
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Many, Part, Row, heading


@handles(REVIEW)
async def review(ui: Ui, target: Target[Runnable]) -> None:
    await open_review(ui, target, task_of(target))


@handles(DIFF)
async def diff(ui: Ui, target: Target[Runnable]) -> None:
    node = target.subject.latest_task(target.scene)
    assert node
    await show_diff(ui, target, node)


async def show_diff(ui: Ui, target: Target, node: TaskNode) -> None:
    await code.open_diff(ui, target, node, partial(open_review, ui, target))


async def open_review(ui: Ui, target: Target, node: TaskNode) -> None:
    await ui.open(_Reviewer(ui, target, node).dialog)


class _Reviewer:
    def __init__(self, ui: Ui, target: Target, node: TaskNode) -> None:
        self._ui, self._target, self._node = ui, target, node
        self._comments: list[Comment] = []
        self._read_comments()
        state, config = node.state, target.workspace.config
        back = Option("b", "send back", lambda scene: code.send_back(ui, target, task_now(scene, node)))
        discard = Option("x", "discard", lambda scene: confirm_discard(ui, target, task_now(scene, node)))
        again = Option(
            "r", "rejudge" if config.judge else "recheck", lambda _: code.check_again(ui, target, node)
        )
        checks = state.receipt and (config.judge or config.for_workspace(target.workspace.root).check)
        options = (
            *([] if node.working else [back]),
            *([discard] if state.result and state.result.unlanded else []),
            *([again] if checks else []),
        )
        self.dialog = Review(target, "accept", partial(result_page, node), self._accept, options=options)
        self.dialog.with_rows(self._rows, self._keys, self._read_comments)
        if state.result and state.result.excerpts:
            self.dialog.start_on(("file", state.result.excerpts[0].path))

    def _read_comments(self) -> None:
        self._comments = code.unsent_comments(self._target, self._node)

    def _rows(self, scene: Scene) -> list[Part]:
        state = (scene.snapshot.durable.board.find(self._node.id) or self._node).state
        marks = receipts.criteria_marks(state)
        badge = receipts.criteria_count(state) if marks else "no criteria"
        criteria: list[Part] = [
            heading(f"REVIEW {self._node.name}", Span(badge, "dim")),
            *(Row(line(mark, " ", each), line(dim(by)), Choice(each)) for each, mark, by in marks),
        ]
        if state.result is None:
            return criteria
        files = Many(state.result.files, self._file_row, lambda file: ("file", file.path))
        return [*criteria, heading("CODE", *results.summary_line(state.result)), files]

    def _file_row(self, file: ChangedFile) -> Row:
        said = sum(each.path == file.path for each in self._comments)
        facts = line(Span(f"┃{said} " if said else "", "warn"), *results.file_facts(file))
        name = results.short_path(file.path, self.dialog.app.size.width - width_of(facts) - 6)
        return Row(line(results.STATUS_MARKS[file.status], " ", name), facts, Choice(("file", file.path)))

    def _keys(self, row: Subject | None, scene: Scene) -> list[ReviewKey]:
        ui, target, node = self._ui, self._target, self._node
        result, key = node.state.result, row.key if row else None
        path, isolated = key[1] if isinstance(key, tuple) else "", bool(result and result.unlanded)
        keys = []
        if task_now(scene, node).state.needs_force or self._comments:
            keys.append(ReviewKey(("y",), "", self._ask_first, leaves=True))
        if isinstance(key, str):
            keys.append(ReviewKey(("space", "enter", "open"), "tick", partial(self._tick, key)))
        if result:
            opens = ("D", "enter", "space", "open")
            keys.append(
                ReviewKey(opens, "diff", lambda _: code.open_diff(ui, target, node, self.dialog, path))
            )
        if isolated and path:
            keys.append(ReviewKey(("d",), "drop file", lambda _: self._drop(path)))
        if isolated and not scene.readonly:
            keys.append(ReviewKey(("m",), "commit text", self._edit_message))
        for name, label in (("E", "$EDITOR"), ("$", "shell")) if isolated else ():
            keys.append(ReviewKey((name,), label, partial(self._open_worktree, name == "$"), leaves=True))
        return keys

    async def _open_worktree(self, shell: bool, _: Scene) -> None:
        await code.open_worktree(self._ui, self._target, self._node, shell)

    async def _edit_message(self, _: Scene) -> None:
        ui, target, node = self._ui, self._target, self._node
        landing = target.workspace.work.landing
        box = Field(
            "message", await asyncio.to_thread(landing.message, node.id), hint="empty for the usual one"
        )

        async def submit(values: dict[str, str]) -> None:
            service = partial(landing.set_message, node.id, values["message"])
            await ui.write(target, f"wrote the commit message of {node.name}", service, "work")

        key, page = f"message:{node.id}@{node.state.task.created_at}", partial(result_page, node)
        await ui.open(Form(target, FormSpec("Commit message", "keep", key, (box,), page, submit)))

    async def _drop(self, path: str) -> None:
        self.dialog.notice = await code.drop_file(self._ui, self._target, self._node, path)

    async def _tick(self, criterion: str, scene: Scene) -> None:
        task = task_now(scene, self._node).state.task
        met = all(criterion not in each.verifies for each in task.evidence or ())
        service = partial(
            self._target.workspace.work.confirm_criterion, task.id, task.version, criterion, met
        )
        await self._ui.write(
            self._target, f"{'ticked' if met else 'unticked'} “{criterion}”", service, "work"
        )

    async def _ask_first(self, scene: Scene) -> None:
        state = task_now(scene, self._node).state
        unsent = f"{count(len(self._comments), 'comment')} of yours will never reach the agent."
        secret = (
            "It would put a secret on the branch." if state.result and state.result.holds_a_secret else ""
        )
        doubts = (
            "Its check has failed." if state.check_failed else "",
            secret,
            "It has a conflict that is not resolved." if state.result and state.result.unresolved else "",
            unsent if self._comments else "",
        )

        def preview(now: Scene) -> Page:
            paras = (
                *(text(Span(each, "warn")) for each in doubts if each),
                *result_page(self._node, now).paras,
            )
            return Page(f"Accept {self._node.name} anyway?", paras=paras)

        back = Option("b", "send back", lambda _: code.send_back(self._ui, self._target, self._node))
        # Overruling a check must not be the same reflex as any other confirmation.
        keys = ("!",) if state.needs_force else ("y",)
        accept = partial(self._accept, force=state.needs_force)
        await self._ui.open(Confirm(self._target, "accept anyway", preview, accept, keys, (back,)))

    async def _accept(self, scene: Scene, force: bool = False) -> None:
        node, target = same_result(self._node, scene), self._target
        result, label = node.state.result, f"accepted {node.name}"
        if result and result.unlanded:
            service = partial(target.workspace.work.landing.accept, node.id, result.tree, force=force)
            await self._ui.write(target, label, service, "work")
        else:
            await command(self._ui, target, node, Close(resolution="done"), label)
