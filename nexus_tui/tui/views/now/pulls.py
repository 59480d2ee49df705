"""The rows in Now for the pull requests that don't need the user."""

from nexus_tui.core.work.live.state import PullNeed
from nexus_tui.tui.present.lines import line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.pulls import PullSubject
from nexus_tui.tui.views.list.rows import Part, Row, group


def pull_rows(scene: Scene) -> list[Part]:
    """One that has been merged or closed stays only until the user has seen that."""
    work, looked_at = scene.snapshot.work, scene.snapshot.activity.looked_at or 0
    if not (work and work.pulls):
        return []
    needing = {need.about.pull.id for need in scene.needs if isinstance(need.about, PullNeed)}
    subjects = [
        PullSubject(pull)
        for pull in work.pulls
        if pull.id not in needing and (pull.followed or pull.changed_at / 1000 > looked_at)
    ]
    rows = [Row(line(each.mark, " ", each.pull.heading), line(each.status), each) for each in subjects]
    return group("PULL REQUESTS", rows, "")
