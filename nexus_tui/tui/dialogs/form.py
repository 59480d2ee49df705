"""Text boxes beside a live page of context. What is typed is kept as a draft until it has been written."""

import os
from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.timer import Timer
from textual.widgets import TextArea

from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.text import clean
from nexus_tui.core.base.values import immutable
from nexus_tui.core.user.drafts import Draft
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog, rows_for
from nexus_tui.tui.editor import edit_text
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint
from nexus_tui.tui.present.lines import Span, dim, line, rule
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.textual_compat import NotWatchingTheApp
from nexus_tui.tui.widgets.canvas import Canvas
from nexus_tui.tui.widgets.pager import Pager
from nexus_tui.tui.widgets.panes import WIDE

_SAVE_SECONDS = 0.3


@immutable
class Field:
    name: str
    initial: str = ""
    required: bool = False
    hint: str = ""
    selected: bool = False
    """Typing replaces `initial`."""
    label: str = ""
    """What the user reads, if that is not its name. Drafts are kept under the name."""
    folded: bool = False
    """It shows once Tab has passed the others, or a draft has filled it."""

    @property
    def caption(self) -> str:
        return self.label or self.name.capitalize()


@immutable
class FormSpec:
    caption: str
    verb: str
    draft_key: str
    fields: tuple[Field, ...]
    context: Callable[[Scene], Page]
    """Makes the page beside the boxes. It raises `Conflict` once someone else has changed what the form is about."""
    submit: Callable[[dict[str, str]], Awaitable[object]]
    about: str = ""
    """The label of its draft in the list of unsent drafts."""
    then: Callable[[], Awaitable[object]] | None = None
    """Runs once the form has been submitted and has closed, so it may open the next dialog."""


class TextBox(NotWatchingTheApp, TextArea):
    async def press(self, given: Input) -> None:
        if typed := "\n" if given.key in ("ctrl+j", "shift+enter", "alt+enter") else given.text:
            self.replace(typed, *self.selection, maintain_selection_offset=False)
        elif (bound := self.screen.active_bindings.get(given.key)) and bound.node is self:
            await self.run_action(bound.binding.action)


class Form(Dialog):
    typing = undoes_typing = True

    def __init__(self, target: Target, spec: FormSpec) -> None:
        super().__init__(target)
        self._spec, self._page = spec, Page(spec.about or spec.caption)
        self._scene: Scene | None = None
        self._overtaken = ""
        self._timer: Timer | None = None
        self._sent, self._workspace = False, target.workspace
        draft = target.workspace.drafts.current(spec.draft_key)
        self._over = {field.name: field.initial for field in spec.fields} | dict(draft.over if draft else {})
        self._failure = " ".join(
            f"The {field.name} has changed since you typed this, to “{field.initial}”."
            for field in spec.fields
            if not field.selected and field.initial not in ("", self._over[field.name])
        )
        self._selected = not draft and any(field.selected and field.initial for field in spec.fields)
        self._badge = "text restored" if draft else "type over it, or → to edit" if self._selected else ""
        self._boxes = {
            field.name: TextBox(
                clean(draft.fields.get(field.name, field.initial) if draft else field.initial),
                compact=True,
                highlight_cursor_line=False,
                placeholder=field.hint,
                classes="tall" if len(spec.fields) == 1 else "",
            )
            for field in spec.fields
        }
        self._folded = [field.name for field in spec.fields if field.folded]
        if any(self._boxes[name].text for name in self._folded):
            self._folded = []
        self._body, self._caption = Container(id="body"), Canvas(id="caption")
        self._pager = Pager(target.workspace.read_document, id="pager")

    def compose(self) -> ComposeResult:
        with self._body:
            yield self._pager
            with VerticalScroll(id="fields", can_focus=False):
                yield self._caption
                for field in self._spec.fields:
                    with Container(classes="field folded" if field.name in self._folded else "field"):
                        if len(self._boxes) > 1:
                            label = Canvas(classes="label")
                            label.lines = [line(dim(f" {field.caption}"))]
                            yield label
                        yield self._boxes[field.name]
        yield self.bottom

    def on_mount(self) -> None:
        for box in self._boxes.values():
            box.cursor_blink = False
            box.move_cursor(box.document.end, select=self._selected)
        self.set_focus(next(iter(self._boxes.values())))

    def on_unmount(self) -> None:
        self._save_draft()

    def redraw(self) -> None:
        try:
            self.target.workspace.must_exist()
            if self.target.scene is not self._scene:
                self._scene = self.target.scene
                self._page, self._overtaken = self._spec.context(self._scene), ""
        except Conflict as conflict:
            self._overtaken = _kept(conflict)
        width = self.app.size.width
        self._body.set_class(width >= WIDE, "wide")
        self._pager.show("context", self._page)
        caption_width = width // 2 if width >= WIDE else width
        self._caption.draw(
            [rule(line(Span(self._spec.caption, "head")), line(dim(self._badge)), caption_width)]
        )
        hints: list[Hint] = [
            *([] if self._overtaken else [("enter", self._spec.verb, "enter")]),
            ("esc", "keep text", "escape"),
            *([("tab", "more" if self._tab_unfolds else "next", "tab")] if len(self._boxes) > 1 else []),
            ("^J", "line", "ctrl+j"),
            ("^E", "$EDITOR", "ctrl+e"),
        ]
        self.draw_bottom(hints, self._overtaken or self._failure)

    @property
    def _shown(self) -> list[TextBox]:
        return [box for name, box in self._boxes.items() if name not in self._folded]

    @property
    def _tab_unfolds(self) -> bool:
        return bool(self._folded) and self.focused is self._shown[-1]

    async def press(self, given: Input) -> None:
        if given.key == "tab" and self._tab_unfolds:
            self._folded = []
            self.query(".folded").remove_class("folded")
        boxes = self._shown
        box = self.focused if isinstance(self.focused, TextBox) else boxes[0]
        self._failure = ""
        try:
            if given.key in CANCEL_KEYS:
                self._save_draft()
                await self.leave()
                return
            if given.key == "enter":
                await self._submit()
            elif given.key in ("tab", "shift+tab"):
                self.set_focus(boxes[(boxes.index(box) + (1 if given.key == "tab" else -1)) % len(boxes)])
            elif given.key in ("pageup", "pagedown"):
                self._pager.reader.scroll_by(rows_for(given.key, self._pager.reader.body_height))
            elif given.key == "ctrl+e":
                self._save_draft()
                edited, self._failure = edit_text(self.host, box.text)
                box.replace(clean(edited), (0, 0), box.document.end)
                box.move_cursor(box.document.end)
            else:
                await box.press(given)
        except Error as error:
            self._failure = _kept(error) if isinstance(error, Conflict) else self.host.explain(error)
            self.host.rebuild()
        if not self._sent:
            self.redraw()

    def on_text_area_changed(self) -> None:
        self._timer = self._timer or self.set_timer(_SAVE_SECONDS, self._autosave)

    def _autosave(self) -> None:
        self._timer = None
        self._save_draft()
        self.follow()

    async def _submit(self) -> None:
        self._save_draft()
        values = {name: box.text.strip() for name, box in self._boxes.items()}
        for field in self._spec.fields:
            if field.required and not values[field.name]:
                self.set_focus(self._boxes[field.name])
                raise Error(
                    f"“{field.label}” cannot be empty."
                    if field.label
                    else f"The {field.name} cannot be empty."
                )
        self.redraw()
        if self._overtaken:
            return
        with self.acting():
            await self._spec.submit(values)
        self._sent = True
        self._save_draft()
        await self.leave(then=self._spec.then)

    def _save_draft(self) -> None:
        spec, workspace = self._spec, self._workspace
        # A field that was left alone is no part of the draft: it would later undo someone else's edit.
        values = {
            field.name: typed
            for field in spec.fields
            if (typed := self._boxes[field.name].text).strip() != clean(field.initial).strip()
        }
        over = {name: self._over[name] for name in values}
        draft = Draft(spec.draft_key, spec.about or spec.caption, values, workspace.clock(), over)
        if not os.path.isdir(workspace.root):
            # The workspace was deleted, so the draft is kept in the one that the dashboard started in.
            draft, workspace = draft.left_by(workspace.root), self.target.selection.fleet.first
        try:
            if self._sent or not draft.text:
                workspace.drafts.discard(draft.key)
                self._badge = ""
            else:
                workspace.drafts.save(draft)
                self._badge = "text kept"
        except Error:
            self._badge = "text kept until you quit"


def _kept(conflict: Error) -> str:
    return f"Not written, and your text is kept. {conflict}."
