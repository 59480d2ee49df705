"""Draft plans in Now and in Plan. The review is imported only once there is a draft."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.plan_drafts import ListedDraft
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Row

if TYPE_CHECKING:
    from nexus_tui.core.plan_drafts.draft import PlanDraft


def draft_rows(scene: Scene, drafts: Sequence["PlanDraft"]) -> list[Row]:
    if not drafts:
        return []
    from nexus_tui.tui.views.drafts.review import listed_row

    return [listed_row(draft, scene) for draft in drafts]


def review_of(subject: Subject) -> View | None:
    if not isinstance(subject, ListedDraft):
        return None
    from nexus_tui.tui.views.drafts.review import DraftView

    return DraftView(subject.draft.id)
