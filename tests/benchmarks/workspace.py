"""The benchmark's project: the corpus's largest files, or generated ones of the same size."""

import json
import random
import shutil

from tests.support.corpus import CORPUS, copy_writable
from tests.support.project import HISTORY, PLAN, TASKS, Project, issue, plan, task
from tests.support.work import WorkDriver

_WORDS = [
    "세션",
    "토큰을",
    "저장소에",
    "기록하고",
    "검증한다",
    "request",
    "upstream",
    "account",
    "retry",
    "stream",
]
_PLAIN = _WORDS[5:]


def build(folder):
    """Returns the project, and a few words on where its data came from."""
    project = Project(folder)
    if CORPUS:
        copy_writable(CORPUS / "openspec/busy/openspec", folder / "openspec")
        project.write(HISTORY, (CORPUS / "nexus/large/history.json").read_bytes())
    else:
        _generate(project, random.Random(1))
    cycles = json.loads(project.bytes(HISTORY))["cycles"]
    widest = max((cycle for cycle in cycles if "plan" in cycle), key=lambda cycle: len(cycle["tasks"]))
    tasks = [{**each, "status": "pending"} if at > 8 else each for at, each in enumerate(widest["tasks"])]
    project.fill(plan={**widest["plan"], "created_at": "2026-03-01T10:00:00.000Z"}, tasks=tasks)
    # With two rows in Doctor and in Projects, a key can move in every view.
    for name in ("one", "two"):
        project.write(f"openspec/changes/empty-{name}/proposal.md", "")
    for title in ("One note", "Another"):
        WorkDriver(project.workspace).ok("note", "create", title=title)
    return project, "the corpus's busy root and large history" if CORPUS else "generated data"


def tenfold(project, folder):
    """Ten times the changes and the history, and 5,000 tasks made of copies of the usual ones."""
    large = Project(folder)
    copy_writable(project.root / "openspec", folder / "openspec")
    for change in [
        each for each in (folder / "openspec/changes").iterdir() if each.is_dir() and each.name != "archive"
    ]:
        for copy in range(9):
            shutil.copytree(change, change.with_name(f"{change.name}-{copy}"))
    cycles, usual = project.json(HISTORY)["cycles"], project.json(TASKS)["tasks"]
    step = max(each["id"] for each in usual)
    tasks = [
        {**each, "id": each["id"] + copy * step, "deps": [dep + copy * step for dep in each.get("deps", [])]}
        for copy in range(5000 // len(usual) + 1)
        for each in usual
    ]
    dated = [
        {**each, "completed_at": f"{2010 + copy}{each['completed_at'][4:]}", "branch": f"copy-{copy}"}
        for copy in range(10)
        for each in cycles
    ]
    return large.fill(plan=project.json(PLAN), tasks=tasks[:5000], cycles=dated)


def _generate(project, rng):
    def words(count, choices=_WORDS):
        return " ".join(rng.choices(choices, k=count))

    def requirements(count, prefix):
        scenario = "#### Scenario: Case {}\n- **WHEN** {}\n- **THEN** {}\n\n"
        return "".join(
            f"### Requirement: {prefix} {n}\nIt SHALL {words(40, _PLAIN)}.\n\n"
            + "".join(scenario.format(k, words(15, _PLAIN), words(25, _PLAIN)) for k in range(3))
            for n in range(count)
        )

    cycles = []
    for number in range(1, 74):
        said = [{"role": "architect", "summary": words(170)}]
        issues = [
            issue(n, words(6), status="decided", decision=words(140), analysis=said) for n in range(1, 8)
        ]
        tasks = [
            task(n, rng.sample(range(1, n), min(n - 1, 2)), "completed", title=words(6), context=words(350))
            for n in range(1, 33 if number == 40 else 10)
        ]
        when = f"2026-{number // 28 + 1:02}-{number % 28 + 1:02}T10:00:00.000Z"
        archived = plan(*issues, id=number, topic=words(5), research_summary=words(300), created_at=when)
        cycles.append({"completed_at": when, "branch": "main", "plan": archived, "tasks": tasks})
    project.fill(cycles=cycles)
    project.write("openspec/config.yaml", "schema: spec-driven\n")
    for number in range(57):
        text = f"# area-{number}\n\n## Purpose\n{words(30, _PLAIN)}\n\n## Requirements\n\n"
        project.write(f"openspec/specs/area-{number}/spec.md", text + requirements(20, "Rule"))
    names = [*(f"change-{n}" for n in range(99)), *(f"archive/2026-01-01-old-{n}" for n in range(490))]
    for number, name in enumerate(names):
        folder = f"openspec/changes/{name}"
        boxes = "".join(
            f"- [{'x' if n < number % 16 else ' '}] 1.{n} {words(15, _PLAIN)}\n" for n in range(14)
        )
        project.write(
            f"{folder}/proposal.md", f"## Why\n{words(60, _PLAIN)}\n\n## What Changes\n- {words(90)}\n"
        )
        project.write(f"{folder}/design.md", words(400))
        project.write(f"{folder}/tasks.md", f"## 1. Work\n{boxes}")
        delta = "## ADDED Requirements\n\n" + requirements(4, name.rpartition("/")[2])
        project.write(f"{folder}/specs/area-{number % 57}/spec.md", delta)
