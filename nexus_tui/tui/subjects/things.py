"""The subject that stands for any value of the core."""

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.needs.attention import original_of
from nexus_tui.core.nexus.models import Issue, Task
from nexus_tui.core.openspec.live.models import Change, Spec
from nexus_tui.core.plan_drafts.reader import DraftNeed
from nexus_tui.core.sessions.models import AgentMatter
from nexus_tui.core.work.live.state import AutomationView, GraphNeed, NoteView, PullNeed, TaskNode
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.agents import AgentSubject
from nexus_tui.tui.subjects.automations import AutomationSubject
from nexus_tui.tui.subjects.base import FindingSubject, Subject
from nexus_tui.tui.subjects.graph_run import GraphRunSubject
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject, SpecSubject
from nexus_tui.tui.subjects.plan_drafts import ListedDraft
from nexus_tui.tui.subjects.plans import IssueSubject
from nexus_tui.tui.subjects.projects import NoteSubject
from nexus_tui.tui.subjects.pulls import PullSubject
from nexus_tui.tui.subjects.runs import RunSubject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import subject_of


def subject_for(thing: object, scene: Scene) -> Subject | None:
    match thing:
        case Issue() if scene.snapshot.plan:
            return IssueSubject(thing, scene.snapshot.plan)
        case Task():
            return TaskSubject(thing, scene.snapshot.board)
        case TaskNode() if thing.state.dormant and (original := original_of(scene.snapshot, thing)):
            return TaskSubject(original, scene.snapshot.board)
        case TaskNode():
            return subject_of(thing, scene)
        case (TaskNode() as node, Attempt() as attempt):
            return RunSubject(node, attempt)
        case AgentMatter():
            return AgentSubject(*thing)
        case GraphNeed():
            return GraphRunSubject(thing.graph)
        case DraftNeed():
            return ListedDraft(thing.draft)
        case PullNeed():
            return PullSubject(thing.pull)
        case Diagnostic():
            return FindingSubject(thing)
        case Change():
            return ChangeSubject(thing)
        case Spec():
            return SpecSubject(thing)
        case AutomationView():
            return AutomationSubject(thing)
        case NoteView():
            return NoteSubject(thing)
    return None
