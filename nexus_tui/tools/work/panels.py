"""The mode `local_app`."""

from typing import Any

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.work.planning import panels
from nexus_tui.core.work.planning.panels import NewPanel
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Paging, Record, Text
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Verb, listed, opening


class OnePanel(Record):
    local_app_id: Text


def _create(work: Work, args: NewPanel) -> Result:
    panel = work.planning.create_panel(args).value
    return {"app": panel.document(), **opening(panel)}


def _validate(work: Work, args: OnePanel) -> Result:
    panel = work.planning.panel(args.local_app_id)
    issues = [each.envelope() | present(line=each.line) for each in panels.validate(panel)[1]]
    return {
        "app": panel.document(),
        "validation": {"status": "failed" if issues else "healthy", "issues": issues},
    }


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(Paging, lambda work, args: listed(work.planning.list_panels(args))),
    "get": Verb(OnePanel, lambda work, args: {"app": work.planning.panel(args.local_app_id).document()}),
    "create": Verb(NewPanel, _create, "create_local_app"),
    "validate": Verb(OnePanel, _validate),
}
