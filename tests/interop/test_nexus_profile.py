"""`--profile nexus-0.21` against the real server: the same calls give the same results and files."""

import json
import os
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import corpus
from tests.support.project import HISTORY, TASKS, Project
from tests.support.tools import our_server
from tests.support.upstream import needs_upstream, nexus_server

pytestmark = [needs_upstream, pytest.mark.slow]
SEED = int(os.environ.get("NEXUS_TUI_SEED", "0"))
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
TEXTS = [
    "Cookie",
    "쿠키를 쓴다",
    "",
    " ",
    'a\nb "c"',
    "😀" * 70 + "x cookie " + "가😀" * 90,
    "İstanbul COOKIE",
]
WRONG = [None, 1.5, "x", "", True, [], {}, -1, 0]
SCOPES = [
    "all",
    "decision",
    "analysis",
    "task.acceptance",
    "task.risk",
    "task.result.summary",
    "task.result.artifacts",
]
NAMES = ["a.md", "d/b.md", "../c.md", "/d/e.md", "d\\f.md", "./한.md", "..", "d", "a.md/x"]


def ours_at(root):
    return our_server(root, "--profile", "nexus-0.21")


class Calls:
    """Random calls, most of them sensible."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, **optional):
        return {name: value for name, value in optional.items() if self.random.random() < 0.5}

    def next(self):
        pick, some = self.pick, self.some
        text, number = (lambda: pick(*TEXTS)), (lambda: pick(1, 1, 1, 2, 2, 3, "1", " 2", 2.0, 9))
        role, tier = pick("architect", "dev", ""), pick("persistent", "bounded", "ephemeral")
        add = {
            "title": text(),
            "context": text(),
            "acceptance": text(),
            "owner": {"role": role, **some(agent_id=pick("a1", ""), resume_tier=tier, colour="red")},
            **some(approach=text(), risk=text(), plan_issue=number(), deps=pick([], [number()], [1, 1])),
            **some(goal=text(), decisions=pick([], [text()])),
        }
        update = {"id": number()} | some(
            status=pick("pending", "in_progress", "completed", "completed"),
            acceptance=text(),
            approach=text(),
            risk=text(),
            title=text(),
            owner=some(role=role, agent_id=pick("a2", "", None), resume_tier=pick(tier, None)),
            result={
                "outcome": pick("success", "partial"),
                "summary": text(),
                **some(artifacts=pick([], ["cookie.md", ""])),
            },
        )
        search = some(
            last_n=number(),
            scope=pick(*SCOPES),
            mode=pick("snippet", "full"),
            group_by_cycle=pick(True, False),
        )
        name, arguments = pick(
            (
                "plan_start",
                {
                    "topic": text(),
                    "issues": [text() for _ in range(pick(0, 2, 3))],
                    "research_summary": text(),
                },
            ),
            ("plan_status", {}),
            (
                "plan_update",
                {
                    "action": pick("add", "remove", "modify", "reopen", "edit"),
                    "issue_id": number(),
                    "title": text(),
                },
            ),
            *[("plan_decide", {"issue_id": number(), "decision": text()})] * 2,
            ("plan_resume", {"role": role}),
            *[
                (
                    "plan_analysis_add",
                    {"issue_id": number(), "role": role, "summary": text(), **some(agent_id="a3")},
                )
            ]
            * 2,
            *[("task_add", add), ("task_update", update)] * 3,
            ("task_list", some(include_completed=pick(True, False))),
            ("task_close", some(force=pick(True, False))),
            ("task_resume", {"id": number()}),
            *[("history_search", {"query": pick("cookie", "쿠키", "", "SUCCESS", "x c"), **search})] * 2,
            ("artifact_write", {"filename": pick(*NAMES), "content": text()}),
            ("artifact_list", some(prefix=pick("", "d/", "a"))),
        )
        if arguments and self.random.random() < 0.2:
            spoilt = pick(*arguments, "unknown")
            arguments = {key: value for key, value in arguments.items() if key != spoilt} | some(
                **{spoilt: pick(*WRONG)}
            )
        return f"nx_{name}", arguments


def without_times(text):
    return json.loads(TIME.sub("TIME", text))


def answer(server, name, arguments):
    """The result, apart from times and sentences."""
    result = server.call_raw(name, arguments)
    assert [block["type"] for block in result["content"]] == ["text"] and "structuredContent" not in result
    if result.get("isError"):
        return "refused"
    value = without_times(result["content"][0]["text"])
    return value | {"message": "…"} if "message" in value else value


def stored(project):
    files = {name: data for name, data in project.files().items() if name.startswith(".nexus/")}
    files.pop(".nexus/.gitignore", None)
    return {name: TIME.sub("TIME", data.decode()) for name, data in files.items()}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return [Project(tmp_path_factory.mktemp("servers") / name) for name in ("real", "ours", "shared")]


@pytest.fixture(scope="module")
def servers(folders):
    real, ours, shared = (each.root for each in folders)
    with nexus_server(real) as a, ours_at(ours) as b, nexus_server(shared) as c, ours_at(shared) as d:
        yield a, b, c, d


@pytest.fixture(autouse=True)
def emptied(folders):
    for project in folders:
        for name in (".nexus", ".git"):
            shutil.rmtree(project.root / name, ignore_errors=True)


def test_the_tools_and_their_parameters_are_the_same(servers):
    def outline(schema):
        inner = {name: outline(each) for name, each in schema.get("properties", {}).items()}
        return inner, sorted(schema.get("required", ()))

    theirs, ours = (server.request("tools/list", {})["result"]["tools"] for server in servers[:2])
    assert [(each["name"], outline(each["inputSchema"]), each.get("annotations")) for each in ours] == [
        (each["name"], outline(each["inputSchema"]), None) for each in theirs
    ]


@pytest.mark.parametrize("checkout", ["no git", "a branch", "detached"])
def test_random_calls_agree_alone_and_taking_turns(folders, servers, checkout):
    for project in folders if checkout != "no git" else ():
        project.git("init", "-q", "-b", "work/한")
        project.commit()
        project.git("checkout", "-q", *(["--detach"] if checkout == "detached" else []))
    calls, answered = Calls(f"{SEED} {checkout}"), set()
    for step in range(400):
        name, arguments = calls.next()
        expected = answer(servers[0], name, arguments)
        assert answer(servers[1], name, arguments) == expected, (step, name, arguments)
        assert answer(calls.pick(*servers[2:]), name, arguments) == expected, (step, name, arguments)
        assert stored(folders[0]) == stored(folders[1]) == stored(folders[2]), (step, name, arguments)
        answered |= {name} if expected != "refused" else set()
    assert len(answered) == 14


@pytest.mark.parametrize("path", corpus.each("nexus/[cl][ua]*/history.json"))
def test_searches_of_real_histories_agree(folders, servers, path):
    for project in folders[:2]:
        project.write(HISTORY, path.read_bytes())
    for query in ("", "test", "결정"):
        for more in ({}, {"mode": "full", "scope": "decision"}, {"group_by_cycle": False, "last_n": 50}):
            theirs, ours = (
                answer(server, "nx_history_search", {"query": query, **more}) for server in servers[:2]
            )
            assert ours == theirs != "refused"


def test_with_both_writing_at_once_nothing_is_lost(folders, servers):
    def write(server):
        made = {}
        for number in range(20):
            title = f"{id(server)} {number}"
            added = server.call("nx_task_add", title=title, context="", acceptance="", owner={"role": "dev"})
            server.call("nx_task_update", id=added["task"]["id"], risk=title)
            server.call("nx_plan_analysis_add", issue_id=1, role="dev", summary=title)
            made[added["task"]["id"]] = title
        return made

    servers[2].call("nx_plan_start", topic="Both", issues=["A"], research_summary="R")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(write, servers[2:])
    tasks = folders[2].json(TASKS)["tasks"]
    assert len(tasks) == 40 and {each["id"]: each["risk"] for each in tasks} == first | second
    assert len(folders[2].workspace.plans.current().issues[0].remarks) == 40
