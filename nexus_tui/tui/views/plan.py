"""Plan: the topic, its issues, the artifacts, and drafts that were never sent."""

from nexus_tui.core.base.text import count
from nexus_tui.core.nexus.models import Artifact, Cycle, Plan
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import DraftSubject, FileSubject, Subject
from nexus_tui.tui.subjects.plans import IssueSubject, PlanSubject, issue_glyph
from nexus_tui.tui.views.drafts.listing import draft_rows, review_of
from nexus_tui.tui.views.list.base import View, trouble
from nexus_tui.tui.views.list.rows import Parts, Row, group, heading, hint


class PlanView(View):
    tab = "plan"

    def rows(self, scene: Scene) -> Parts:
        state, plan = scene.snapshot.state, scene.snapshot.plan
        rows = trouble(state.plan)
        if plan:
            rows += [
                heading(plan.name.upper(), f"{len(plan.decided)} of {len(plan.issues)} decided"),
                Row(line(Span(plan.topic, "strong")), (), PlanSubject(plan)),
                *issue_rows(scene, plan),
            ]
        elif not rows:
            rows = [hint("No plan." + scene.offer(" {} drafts one from what you want.", "plan.draft"))]
        attached = {IssueSubject(issue, plan).draft_key for issue in plan.issues} if plan else set()
        drafts = [
            Row(line(draft.text), line(dim(scene.age(draft.saved_at))), DraftSubject(draft))
            for draft in sorted(scene.drafts.values(), key=lambda draft: draft.key)
            if draft.key not in attached
        ]
        artifacts = [_artifact_row(scene, artifact) for artifact in state.artifacts]
        planned = group("DRAFTS", draft_rows(scene, scene.snapshot.plan_drafts))
        return [*rows, *planned, *group("UNSENT TEXT", drafts), *group("ARTIFACTS", artifacts)]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return review_of(subject)

    def starts_on(self, subject: Subject | None) -> bool:
        return isinstance(subject, IssueSubject) and subject.issue.awaits_decision


def issue_rows(scene: Scene, plan: Plan, cycle: Cycle | None = None) -> list[Row]:
    rows = []
    for issue in plan.issues:
        subject = IssueSubject(issue, plan, cycle)
        if not cycle and subject.draft_key in scene.drafts:
            remark = Span("unsent", "warn")
        elif issue.status not in ("pending", "decided", "tasked"):
            remark = dim(issue.status)
        else:
            remark = dim(
                count(len(issue.positions), "position") if issue.positions and not issue.decided else ""
            )
        rows.append(Row(line(issue_glyph(issue), dim(f" {issue.id} "), issue.title), (remark,), subject))
    return rows


def artifact_subject(artifact: Artifact) -> FileSubject:
    return FileSubject(artifact.name, artifact.path, artifact.modified)


def _artifact_row(scene: Scene, artifact: Artifact) -> Row:
    size = f"{artifact.size} B" if artifact.size < 1024 else f"{artifact.size // 1024} KiB"
    return Row(
        line(artifact.name),
        line(dim(f"{size}  {scene.age(artifact.modified):>3}")),
        artifact_subject(artifact),
    )
