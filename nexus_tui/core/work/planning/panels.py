"""Panels, which the tool calls local apps: a small file that says what to list. It holds no code."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from nexus_tui.core.base.config.user_config import parse_toml
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.disk.writes import make_folder, replace_unchanged
from nexus_tui.core.base.errors import BadFile, InvalidInput
from nexus_tui.core.work import projects
from nexus_tui.core.work.planning.panel_columns import PANEL_COLUMNS
from nexus_tui.core.work.store.errors import Unsupported
from nexus_tui.core.work.store.records import Record, Text, Texts, Versioned
from nexus_tui.core.work.store.transaction import Transaction


def _listed(given: Any) -> Any:
    return [
        str(each).lower() if isinstance(each, bool) else str(each)
        for each in (given if isinstance(given, list | tuple) else [given])
    ]


class Definition(Record):
    source: Text = "tasks"
    columns: Texts = ()
    filter: dict[str, Annotated[tuple[str, ...], BeforeValidator(_listed)]] = Field(default_factory=dict)
    text: str = ""

    @property
    def shown(self) -> tuple[str, ...]:
        return self.columns or PANEL_COLUMNS[self.source][:3]

    def mistakes(self) -> list[str]:
        if (known := PANEL_COLUMNS.get(self.source)) is None:
            return [f"There is no source {self.source}; use one of {', '.join(PANEL_COLUMNS)}"]
        unknown = dict.fromkeys(name for name in (*self.columns, *self.filter) if name not in known)
        return [
            f"The source {self.source} has no column {name}; it has {', '.join(known)}" for name in unknown
        ]


class NewPanel(Definition):
    name: Text
    idea: str = ""
    description: str | None = None


class Panel(Versioned):
    table, noun, prefix = "panels", "app", "app"

    name: str
    idea: str
    description: str | None = None
    project_id: str
    path: str
    status: Literal["draft", "active"] = "draft"
    definition: Definition | None = None
    """The file as it was when the user activated it. Later edits show only once they are activated too."""


def create(tx: Transaction, new: NewPanel) -> Panel:
    if mistakes := new.mistakes():
        raise InvalidInput("; ".join(mistakes))
    panel_id = tx.next_id(Panel)
    path = tx.home.data / "panels" / f"{panel_id}-{tx.now}" / "panel.toml"
    fields = {"name": new.name, "brief": new.idea or None, "workspaceRoot": str(path.parent)}
    project = projects.create(tx, projects.ProjectFields.parse(fields))
    if not tx.rehearsal:
        make_folder(path.parent, 0o700)
        replace_unchanged(path, None, _scaffold(new).encode(errors="replace"))
    return tx.add(
        Panel,
        id=panel_id,
        name=new.name,
        idea=new.idea,
        description=new.description,
        project_id=project.id,
        path=str(path),
    )


def validate(panel: Panel) -> tuple[Definition | None, list[Diagnostic]]:
    """The definition in its file, or else what is wrong with it."""
    path = Path(panel.path)
    try:
        text = read_document(path)
        if text is None:
            raise BadFile(path, "unreadable", "does not exist")
        definition = Definition.parse(parse_toml(path, text))
        mistakes = definition.mistakes()
    except BadFile as error:
        return None, [error.diagnostic("panel", panel.ref)]
    except InvalidInput as error:
        mistakes = str(error).split("; ")
    issues = [
        Diagnostic("error", "panel_invalid", f"{path.name}: {each}", panel.ref, "Correct the file.", path)
        for each in mistakes
    ]
    return (None, issues) if issues else (definition, [])


def activate(tx: Transaction, panel_id: str, definition: Definition | None) -> Panel:
    """With no definition, deactivates it."""
    if tx.actor != "user":
        raise Unsupported("Only the user can activate a panel, in the dashboard")
    return tx.revise(
        tx.get(Panel, panel_id), definition=definition, status="active" if definition else "draft"
    )


def _scaffold(new: NewPanel) -> str:
    def value(given: object) -> str:
        return json.dumps(given, ensure_ascii=False).replace("\x7f", "\\u007f")

    sources = "".join(f"#   {source}: {', '.join(columns)}\n" for source, columns in PANEL_COLUMNS.items())
    filters = "".join(f"{name} = {value(wanted)}\n" for name, wanted in new.filter.items())
    return (
        f"# The sources, and their columns:\n{sources}"
        f"source = {value(new.source)}\ncolumns = {value(new.shown)}\ntext = {value(new.text or new.idea)}\n\n"
        '# A row shows if each column named here has one of the values, as in: phase = ["ready", "active"]\n'
        f"[filter]\n{filters}"
    )
