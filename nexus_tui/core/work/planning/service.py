"""The named operations on projects, notes, automations and panels. Each is one transaction."""

from typing import NamedTuple

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.base.written import Written
from nexus_tui.core.work import projects
from nexus_tui.core.work.planning import automations, firing, notes, panels
from nexus_tui.core.work.planning.automations import Automation
from nexus_tui.core.work.planning.firing import Firing
from nexus_tui.core.work.planning.notes import Note, NoteText
from nexus_tui.core.work.planning.panels import Panel
from nexus_tui.core.work.planning.rewriting import rewritten
from nexus_tui.core.work.projects import (
    InProject,
    Milestone,
    MilestoneFields,
    Project,
    ProjectFilter,
    Update,
    UpdateFields,
)
from nexus_tui.core.work.store.records import Listing, Paging
from nexus_tui.core.work.store.transaction import Transaction, matching
from nexus_tui.core.work.tasks.operations import Transactions, reading, writing

_UPDATES_SHOWN = 5
_EARLIER_TEXTS_SHOWN = 50


class ProjectDetails(NamedTuple):
    project: Project
    milestones: list[Milestone]
    latest_updates: list[Update]


class Planning:
    """Where an operation takes a `version`, it refuses if the record is at another one. None accepts any."""

    def __init__(self, work: Transactions) -> None:
        self.read, self.write = work.read, work.write

    # Projects

    def list_projects(self, wanted: ProjectFilter) -> Listing[Project]:
        search = matching(wanted.search, "name", "brief", "description", "outcome")
        return self.read(lambda tx: tx.page(Project, wanted, search, status=wanted.status))

    def project(self, project_id: str) -> ProjectDetails:
        def details(tx: Transaction) -> ProjectDetails:
            project = tx.get(Project, project_id)
            updates = tx.latest(Update, _UPDATES_SHOWN, project_id=project.id)
            return ProjectDetails(project, projects.milestones(tx, project.id), updates)

        return self.read(details)

    def project_at(self, path: str) -> Project:
        if found := self.read(lambda tx: projects.at_folder(tx, path)):
            return found
        raise NotFound(f"No project is bound to {path}")

    def ensure_project_at(self, path: str) -> Written[tuple[Project, bool]]:
        """The folder's project, and whether it had to be made."""

        def ensure(tx: Transaction) -> tuple[Project, bool]:
            found = projects.at_folder(tx, path)
            return found or projects.create_for(tx, path), found is None

        return self.write(ensure)

    create_project = writing(projects.create)

    def update_project(self, project_id: str, version: int | None, changes: Raw) -> Written[Project]:
        def update(tx: Transaction) -> Project:
            before = tx.get(Project, project_id)
            project = projects.update(tx, project_id, version, changes)
            if project.workspace_root != before.workspace_root:
                automations.follow_project(tx, project)
            return project

        return self.write(update)

    add_milestone = writing(projects.add_milestone)

    def update_milestone(
        self, project_id: str, milestone_id: str, version: int | None, changes: Raw
    ) -> Written[Milestone]:
        def update(tx: Transaction) -> Milestone:
            found = projects.milestone_of(tx, project_id, milestone_id)
            return tx.patch(tx.expect(Milestone, found.id, version), MilestoneFields, changes)

        return self.write(update)

    def list_updates(self, project_id: str, paging: Paging) -> Listing[Update]:
        return self.read(lambda tx: tx.page(Update, paging, project_id=tx.get(Project, project_id).id))

    def add_update(self, project_id: str, new: UpdateFields) -> Written[tuple[Update, Project]]:
        """The project comes back too, because the update sets its health."""
        return self.write(lambda tx: (projects.add_update(tx, project_id, new), tx.get(Project, project_id)))

    # Notes

    list_notes = reading(notes.find)

    def note(self, note_id: str, version: int | None = None) -> tuple[Note, list[NoteText]]:
        """The note, with the text that it had at `version`, and its latest earlier texts."""

        def details(tx: Transaction) -> tuple[Note, list[NoteText]]:
            note = tx.get(Note, note_id)
            if version is not None and version != note.version:
                text = notes.earlier_text(tx, note, version)
                note = note.but(version=text.version, title=text.title, markdown=text.markdown)
            return note, tx.latest(NoteText, _EARLIER_TEXTS_SHOWN, note_id=note.id)

        return self.read(details)

    def propose_rewrite(self, note: Note, instruction: str) -> str:
        """Asks the configured model for a new text. Nothing is stored."""
        return rewritten(self.read(lambda tx: tx.config), note, instruction)

    create_note = writing(notes.create)
    update_note = writing(notes.update)
    append_to_note = writing(notes.append)
    restore_note = writing(notes.restore)

    # Automations

    def list_automations(self, wanted: InProject) -> Listing[Automation]:
        return self.read(lambda tx: tx.page(Automation, wanted, project_id=wanted.scope(tx)))

    def automation(self, automation_id: str) -> Automation:
        return self.read(lambda tx: tx.get(Automation, automation_id))

    list_firings = reading(firing.history)
    create_automation = writing(automations.create)
    update_automation = writing(automations.update)
    delete_automation = writing(automations.delete)
    acknowledge_automation = writing(automations.acknowledge)

    def fire_automation(self, automation_id: str, version: int | None) -> Written[tuple[Firing, Automation]]:
        return self.write(
            lambda tx: (firing.fire_now(tx, automation_id, version), tx.get(Automation, automation_id))
        )

    def fire_due_automations(self) -> None:
        if self.read(firing.due):
            self.write(firing.fire_due)

    # Panels

    def list_panels(self, paging: Paging) -> Listing[Panel]:
        return self.read(lambda tx: tx.page(Panel, paging))

    def panel(self, panel_id: str) -> Panel:
        return self.read(lambda tx: tx.get(Panel, panel_id))

    create_panel = writing(panels.create)
    activate_panel = writing(panels.activate)
    """With no definition, deactivates it."""
