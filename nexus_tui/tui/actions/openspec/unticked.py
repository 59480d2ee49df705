"""Lets the user decide on the tasks that an accepted run left unticked."""

from functools import partial

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.text import count
from nexus_tui.core.sources.openspec.source import keep_open
from nexus_tui.core.sources.openspec.unticked import Unticked
from nexus_tui.tui.actions.navigation import to_ref
from nexus_tui.tui.commands.areas.changes import DECIDE_UNTICKED
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


@handles(DECIDE_UNTICKED)
async def decide(ui: Ui, target: Target) -> None:
    task_id = target.need and target.need.source_id

    def find(scene: Scene) -> Unticked:
        for found in scene.snapshot.unticked:
            if found.node.id == task_id:
                return found
        raise Conflict("These tasks have been dealt with meanwhile")

    def preview(scene: Scene) -> Page:
        left = find(scene)
        receipt = left.node.state.attempts[0].receipt if left.node.state.attempts else None
        paras = (
            *(Para(line(box.text), line(dim("[ ] "))) for box in left.boxes),
            *section("The agent's report", [text(receipt.summary)] if receipt and receipt.summary else []),
        )
        return Page(f"The agent left {count(len(left.boxes), 'task')} of {left.change.label}", paras=paras)

    async def tick(scene: Scene) -> None:
        left = find(scene)
        changes = target.workspace.changes.in_package(left.change.package)
        services = [partial(changes.set_task, box, True) for box in left.boxes]
        await ui.write_each(target, lambda done: f"ticked {count(done, 'task')}", services, "openspec")

    async def keep(scene: Scene) -> None:
        left = find(scene)
        service = partial(keep_open, target.workspace.work, left.node.id)
        await ui.write(target, f"kept {count(len(left.boxes), 'task')} open", service, "work")

    async def choose(scene: Scene) -> None:
        left = find(scene)
        number = left.boxes[0].number
        await to_ref(ui, f"{left.change.ref}#{number}" if number else left.change.ref)

    options = (
        Option("o", "keep open", keep),
        *([Option("g", "go to them", choose)] if target.on_screen else []),
    )
    # Enter must not tick work that the agent says it did not do.
    await ui.open(Confirm(target, "tick all", preview, tick, ("y",), options))
