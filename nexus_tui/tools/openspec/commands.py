"""The list of OpenSpec commands. A new command is added here, and gets its text in `cli/openspec/text.py`."""

from collections.abc import Iterator

from nexus_tui.tools.openspec.command import Command


def commands() -> Iterator[Command]:
    """Imports each module only on reaching it, so that `list` does not wait for the code that archives."""
    from nexus_tui.tools.openspec import items

    yield from (items.list_items, items.show)

    from nexus_tui.tools.openspec import reports

    yield reports.validate

    from nexus_tui.tools.openspec import health, workflow

    yield from (workflow.status, workflow.instructions, health.doctor, health.context)
    yield from (workflow.schemas, workflow.templates, health.store_list, health.store_ls, health.store_doctor)

    from nexus_tui.tools.openspec import history

    yield history.history

    from nexus_tui.tools.openspec import archiving, rebasing, writing

    yield from (writing.new_change, writing.check_task, archiving.archive, rebasing.rebase)

    from nexus_tui.tools.openspec import setup, stores

    yield from (setup.init, setup.update)
    yield from (stores.setup, stores.register, stores.unregister, stores.remove)
