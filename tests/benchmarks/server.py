"""Measures each tool of `--profile nexus-0.21` beside the real Nexus server, from request to answer."""

import time
from collections import defaultdict
from statistics import median

from tests.benchmarks.figures import header, report
from tests.support.project import HISTORY, Project
from tests.support.tools import our_server
from tests.support.upstream import MISSING, nexus_server

CYCLES, STARTS = 15, 5
OWNER = {"role": "engineer", "resume_tier": "bounded"}


def one_cycle():
    """The calls of a cycle with three issues and eight tasks."""
    text = "A sentence of ordinary length about the work. " * 10
    yield "nx_history_search", {"query": "test"}
    yield "nx_plan_start", {"topic": "Topic", "issues": ["A", "B", "C"], "research_summary": text}
    for number in range(1, 4):
        yield "nx_plan_resume", {"role": "architect"}
        yield "nx_plan_analysis_add", {"issue_id": number, "role": "architect", "summary": text}
        yield "nx_plan_update", {"action": "modify", "issue_id": number, "title": "Reworded"}
        yield "nx_plan_decide", {"issue_id": number, "decision": text}
        yield "nx_plan_status", {}
    for number in range(1, 9):
        yield "nx_task_add", {"title": "Task", "context": text, "acceptance": text, "owner": OWNER}
        yield "nx_task_resume", {"id": number}
        yield "nx_task_update", {"id": number, "status": "completed"}
        yield "nx_task_list", {}
    yield "nx_artifact_write", {"filename": "report.md", "content": text}
    yield "nx_artifact_list", {}
    yield "nx_task_close", {}


def start(side, root):
    """As a plugin starts it: in the repository, with no variable that names the root."""
    if side == "ours":
        return our_server(root, "--profile", "nexus-0.21", name_root=False)
    return nexus_server(root, name_root=False)


def measure(project, folder):
    if MISSING:
        print(f"The MCP server is not compared: {MISSING}\n")
        return True
    roots, times = {}, defaultdict(lambda: {"ours": [], "theirs": []})
    for side in ("ours", "theirs"):
        copy = Project(folder / side)
        copy.git("init", "-q")
        copy.write(HISTORY, project.bytes(HISTORY))
        roots[side] = copy.root
    first = {side: [] for side in roots}
    for side in [*roots] * STARTS:
        began = time.perf_counter()
        with start(side, roots[side]) as server:
            server.call("nx_plan_status")
            first[side].append((time.perf_counter() - began) * 1000)
    with start("ours", roots["ours"]) as ours, start("theirs", roots["theirs"]) as theirs:
        for name, arguments in [*one_cycle()] * CYCLES:
            for side, server in (("ours", ours), ("theirs", theirs)):
                began = time.perf_counter()
                answer = server.call_raw(name, arguments)
                times[name][side].append((time.perf_counter() - began) * 1000)
                assert not answer.get("isError"), answer
    header("nexus-tui", "nexus-core")
    report("Start to first answer", *map(median, first.values()), "ms")
    met = [report(name, *map(median, pair.values()), "ms", 1.0) for name, pair in sorted(times.items())]
    return all(met)
