"""The migrations of `work.db`. Its `user_version` counts those applied; a released one is never edited."""

APPLICATION_ID = 0x4E585455


def _table(name: str, checks: str = "", **columns: str) -> str:
    """Each row is one JSON document. The columns, given as JSON paths, are for indexes and constraints."""
    derived = "".join(
        f", {column} AS (json_extract(body, '$.{path}')) STORED" for column, path in columns.items()
    )
    return (
        f"CREATE TABLE {name} (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL"
        f"{derived}{checks and f', {checks}'})"
    )


def _index(table: str, columns: str, where: str = "", *, unique: bool = False) -> str:
    name = "_".join([table, *columns.replace(",", "").split(), *(["unique"] if unique else [])])
    return f"CREATE {'UNIQUE ' if unique else ''}INDEX {name} ON {table} ({columns}){where and f' WHERE {where}'}"


def _never(operation: str, table: str) -> str:
    return (
        f"CREATE TRIGGER {table}_no_{operation.lower()} BEFORE {operation} ON {table} "
        f"BEGIN SELECT RAISE(ABORT, '{table} cannot change'); END"
    )


_LIST_NEEDS = (
    "DELETE FROM dependencies WHERE task_id = NEW.id; "
    "INSERT INTO dependencies SELECT NEW.id, value FROM json_each(NEW.body, '$.dependsOnTaskIds');"
)

_TASKS_AND_RUNS = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE counters (name TEXT PRIMARY KEY, last INTEGER NOT NULL)",
    # A dashboard re-reads only the tasks that were touched after the last tick that it saw.
    "CREATE TABLE touches (tick INTEGER PRIMARY KEY AUTOINCREMENT, task_id TEXT NOT NULL UNIQUE)",
    _table(
        "tasks",
        "CHECK ((phase = 'closed') = (resolution IS NOT NULL))",
        workspace="workspace",
        phase="phase",
        resolution="resolution",
        priority="priority",
        project_id="projectId",
        milestone_id="milestoneId",
        origin="origin.key",
        origin_due="origin.due",
        idempotency_key="idempotencyKey",
    ),
    _index("tasks", "workspace"),
    _index("tasks", "workspace, phase"),
    _index("tasks", "project_id"),
    _index("tasks", "milestone_id"),
    _index("tasks", "origin_due"),
    _index("tasks", "workspace, origin", unique=True),
    _index("tasks", "workspace, idempotency_key", unique=True),
    "CREATE TABLE dependencies (task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE, "
    "needs TEXT NOT NULL REFERENCES tasks (id), PRIMARY KEY (task_id, needs)) WITHOUT ROWID",
    _index("dependencies", "needs"),
    f"CREATE TRIGGER tasks_inserted AFTER INSERT ON tasks BEGIN {_LIST_NEEDS} END",
    f"CREATE TRIGGER tasks_updated AFTER UPDATE ON tasks BEGIN {_LIST_NEEDS} END",
    _table("contracts", task_id="taskId", version="contract.version"),
    _index("contracts", "task_id, version", unique=True),
    _table(
        "runs",
        "FOREIGN KEY (task_id) REFERENCES tasks (id)",
        task_id="taskId",
        workspace="workspace",
        status="status",
        completed_at="completedAt",
    ),
    _index("runs", "task_id"),
    _index("runs", "workspace"),
    _index("runs", "status"),
    _index("runs", "task_id", "completed_at IS NULL", unique=True),
    _table("turns"),
    _table("receipts", task_id="taskId"),
    _index("receipts", "task_id"),
    _never("UPDATE", "receipts"),
    _never("DELETE", "receipts"),
    _table("events", run_id="runId"),
    _index("events", "run_id"),
    _table(
        "waits",
        task_id="taskId",
        run_id="runId",
        status="status",
        needs="condition.taskId",
        resume_at="resumeAt",
    ),
    _index("waits", "task_id"),
    _index("waits", "run_id"),
    _index("waits", "needs"),
    _index("waits", "status, resume_at"),
    _table("grants", task_id="taskId"),
    _index("grants", "task_id"),
    _table("edges", task_id="taskId"),
    _index("edges", "task_id"),
)

_PROJECTS_AND_THE_REST = (
    _table("projects", status="status", workspace_root="workspaceRoot"),
    _index("projects", "workspace_root"),
    _table("milestones", "FOREIGN KEY (project_id) REFERENCES projects (id)", project_id="projectId"),
    _index("milestones", "project_id"),
    _table("updates", "FOREIGN KEY (project_id) REFERENCES projects (id)", project_id="projectId"),
    _index("updates", "project_id"),
    _never("UPDATE", "updates"),
    _never("DELETE", "updates"),
    _table(
        "notes",
        "FOREIGN KEY (project_id) REFERENCES projects (id)",
        project_id="projectId",
        status="status",
        kind="kind",
        pinned="pinned",
        version="version",
        updated_at="updatedAt",
    ),
    _index("notes", "project_id"),
    _index("notes", "id, version, updated_at"),
    _table("note_texts", note_id="noteId", version="version"),
    _index("note_texts", "note_id"),
    _table(
        "automations",
        "FOREIGN KEY (project_id) REFERENCES projects (id)",
        project_id="projectId",
        next_run_at="nextRunAt",
    ),
    _index("automations", "next_run_at"),
    _table("firings", automation_id="automationId", project_id="projectId", task_id="taskId"),
    _index("firings", "automation_id"),
    _index("firings", "project_id"),
    _table("panels"),
    # `tasks` is older than these two, and SQLite cannot add a foreign key to a table.
    *(
        f"CREATE TRIGGER {table}_in_use BEFORE DELETE ON {table} "
        f"WHEN EXISTS (SELECT 1 FROM tasks WHERE {column} = OLD.id) "
        "BEGIN SELECT RAISE(ABORT, 'it has tasks'); END"
        for table, column in (("projects", "project_id"), ("milestones", "milestone_id"))
    ),
)

_RESULTS_AND_GRAPHS = (
    _table(
        "results",
        "FOREIGN KEY (task_id) REFERENCES tasks (id)",
        task_id="taskId",
        state="state",
        unsaved="unsaved",
        repository="repository",
        worktree="worktree",
    ),
    _index("results", "task_id"),
    _index("results", "state"),
    _index("results", "unsaved"),
    _index("results", "worktree"),
    _table("graphs", workspace="workspace", state="state"),
    _index("graphs", "workspace"),
    _index("graphs", "state"),
)

# Records gained fields, for which an earlier release would call them damaged.
_CHECKED_COMMITS = (_table("pulls", workspace="workspace", state="state"), _index("pulls", "state"))

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    _TASKS_AND_RUNS,
    _PROJECTS_AND_THE_REST,
    _RESULTS_AND_GRAPHS,
    _CHECKED_COMMITS,
)
