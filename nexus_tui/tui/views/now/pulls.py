"""The rows in Now for the pull requests that don't need the user."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from nexus_tui.core.work.live.state import PullNeed
from nexus_tui.tui.present.lines import line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.pulls import PullSubject
from nexus_tui.tui.views.list.rows import Part, Row, group

if TYPE_CHECKING:
    from nexus_tui.core.work.store.pulls import Pull


def open_pulls(scene: Scene) -> list[Part]:
    if not (pulls := scene.snapshot.work.pulls if scene.snapshot.work else ()):
        return []
    needing = {need.about.pull.id for need in scene.needs if isinstance(need.about, PullNeed)}
    return group(
        "PULL REQUESTS", pull_rows(each for each in pulls if each.followed and each.id not in needing), ""
    )


def pulls_ended_unseen(scene: Scene) -> list["Pull"]:
    work, looked = scene.snapshot.work, (scene.snapshot.activity.looked_at or 0) * 1000
    return [pull for pull in (work.pulls if work else ()) if not pull.followed and pull.changed_at > looked]


def pull_rows(pulls: Iterable["Pull"]) -> list[Row]:
    return [
        Row(line(each.mark, " ", each.pull.heading), line(each.status), each)
        for each in map(PullSubject, pulls)
    ]
