"""The mode `local_app`."""

from typing import Any

from nexus_tui.core.work.planning import panels
from nexus_tui.core.work.planning.panels import NewPanel, Panel
from nexus_tui.core.work.store.records import Paging, Record, Text
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.tools.documents import present
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Verb, listed, opening


class OnePanel(Record):
    local_app_id: Text


def _create(tx: Transaction, args: NewPanel) -> Result:
    panel = panels.create(tx, args)
    return {"app": panel.document(), **opening(panel)}


def _validate(tx: Transaction, args: OnePanel) -> Result:
    panel = tx.get(Panel, args.local_app_id)
    issues = [each.envelope() | present(line=each.line) for each in panels.validate(panel)[1]]
    return {
        "app": panel.document(),
        "validation": {"status": "failed" if issues else "healthy", "issues": issues},
    }


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(Paging, lambda tx, args: listed(tx.page(Panel, args))),
    "get": Verb(OnePanel, lambda tx, args: {"app": tx.get(Panel, args.local_app_id).document()}),
    "create": Verb(NewPanel, _create, "create_local_app"),
    "validate": Verb(OnePanel, _validate),
}
