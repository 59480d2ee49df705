"""Our reading commands against the real `openspec`."""

import os
import random

import pytest

from nexus_tui.core.openspec.registry import registry_path
from tests.interop.oracle import agree
from tests.support import corpus
from tests.support.openspec import (
    ADDED,
    BASE,
    MODIFIED,
    PROPOSAL,
    PURPOSE,
    REMOVED,
    RENAMED,
    ask,
    change,
    fill,
    rename,
    requirement,
    spec,
)
from tests.support.upstream import needs_upstream

pytestmark = [needs_upstream, pytest.mark.slow]
# The real program takes about a second to start, so only some items are shown one by one.
SHOWN = int(os.environ.get("NEXUS_TUI_SHOWN", "2"))
SEED = int(os.environ.get("NEXUS_TUI_SEED", "1"))


def some(names):
    return names[:: max(1, len(names) // SHOWN)][:SHOWN]


@pytest.mark.parametrize("root", corpus.each("openspec/*/openspec"))
def test_real_roots(project, root):
    corpus.copy_writable(root, project.root / "openspec")
    if (root / "schemas").is_dir():
        archived = sorted((project.root / "openspec/changes/archive").iterdir())[-1]
        archived.rename(archived.parents[1] / "moved-up")
    changes = [each["name"] for each in ask(project, "list", "--sort", "name")["changes"]]
    proposed = [name for name in changes if project.has(f"openspec/changes/{name}/proposal.md")]
    specs = [each["id"] for each in ask(project, "list", "--specs")["specs"]]
    agree(
        project.root,
        *(
            "list",
            "list --specs",
            "validate --all",
            "validate --archived",
            "status --all",
            "doctor",
            "schemas",
        ),
        *(f"show {name} --type change --diff" for name in some(proposed)),
        *(f"show {name} --type spec" for name in some(specs)),
        *(f"instructions apply --change {name}" for name in some(changes)[:1]),
    )


NAMES = ["Lid", "Fan", "lid", "Bell", "Fan  two", "Fan two", "뚜껑"]
BODIES = ["It SHALL work."] * 6 + [
    "",
    "It works.",
    "**ID**: 4\nIt MUST\nwork.",
    "**Rule**: It SHALL.",
    "系统SHALL工作",
    "SHALL " + "😀" * 250,
]
NOISE = [
    "",
    "",
    "",
    "",
    "",
    "",
    "### Group\n\n",
    "```\n### Requirement: Fenced\n```\n",
    "#### Notes\nSome.\n\n",
    "#### Scenario: Bare\n",
    "> A note.\n\n",
    "## Notes\n",
    "##### Deep\nx\n",
]


def generated_requirements(rng):
    blocks = (
        requirement(
            rng.choice(NAMES),
            rng.choice(BODIES),
            rng.choice([["Usual"]] * 5 + [[], ["Other"], ["Usual", "Other"]]),
        )
        for _ in range(rng.choice([0, 1, 1, 1, 2, 3]))
    )
    return "".join(block + rng.choice(NOISE) for block in blocks)


def generated_delta(rng):
    sections = [
        lambda: ADDED + generated_requirements(rng),
        lambda: MODIFIED + generated_requirements(rng),
        lambda: (
            REMOVED
            + rng.choice(["### Requirement: {}\n**Reason**: old\n", "- `### Requirement: {}`\n"]).format(
                rng.choice(NAMES)
            )
        ),
        lambda: RENAMED + "".join(rename(*rng.sample(NAMES, 2)) for _ in range(rng.choice([1, 1, 2]))),
        lambda: rng.choice(
            [RENAMED + "- TO: `### Requirement: Lone`\n", generated_requirements(rng), PURPOSE]
        ),
    ]
    return "".join(rng.choice(sections)() for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3])))


def test_generated_specs_and_deltas(project):
    rng = random.Random(SEED)
    purposes = [PURPOSE] * 6 + [
        "",
        "## Purpose\nShort.\n",
        "## Purpose\nTBD\n",
        "## Purpose\ntodo lists, and more\n",
    ]
    boxes = [
        "- [ ] 1.1 a",
        "- [x] 1.2 b",
        "  * [X] 2.1 c",
        "1. [~] d",
        "- e",
        "## 1. One",
        "## 2. Two",
        "## Other",
        "- [x]",
        "```",
    ]
    files = {
        "specs/kiln/spec.md": spec(
            requirement("Lid"), requirement("Fan", scenarios=["Usual", "Other"]), requirement("Fan two")
        )
    }
    for number in range(150):
        tail = rng.choice([""] * 8 + [ADDED + requirement("Late")])
        files[f"specs/s{number}/spec.md"] = (
            f"{rng.choice(purposes)}## Requirements\n{generated_requirements(rng)}{tail}"
        )
    for number in range(400):
        tasks = "\n".join(rng.choices(boxes, k=rng.randrange(6)))
        for capability in rng.sample(
            ["kiln", "kiln", "kiln", "new/one", f"s{number % 150}"], rng.choice([1, 1, 2])
        ):
            files |= change(f"c{number}", generated_delta(rng), tasks, capability)
    for name in ("a_b", "a-b", "a10", "a2", "ab", "B-x", "é", "Z", "한"):
        files |= change(name) | {f"specs/{name}x/spec.md": BASE["specs/kiln/spec.md"]}
    fill(project, files)
    shown = [
        f"show {kind}{number} {flag}"
        for kind, flag in (("c", "--diff"), ("s", ""))
        for number in range(SHOWN)
    ]
    agree(
        project.root,
        "validate --all",
        "validate --specs --strict",
        "list --sort name",
        "list --specs",
        *shown,
    )


def schema(artifacts, more=""):
    rows = (
        f'  - {{id: {name}, generates: "{file}", description: D, template: t.md, requires: [{needs}]}}\n'
        for name, file, needs in artifacts
    )
    return f"name: any\nversion: 1\nartifacts:\n{''.join(rows)}{more}"


def test_schemas_metadata_and_odd_folders(project):
    schemas = {
        "order": schema(
            [("b", "b.md", "z, a"), ("z", "z/*.md", ""), ("a", "{a,c}.md", ""), ("tasks", "todo.md", "a")]
        ),
        "glob": schema(
            [("t", "t/**/*.md", "")],
            'description: Mine\napply: {requires: [t], tracks: "t/**/*.md", instruction: Go}',
        ),
        "loop": schema([("a", "a.md", "a")]),
        "escape": schema([("a", "../a.md", "")]),
    }
    metadata = {
        **{name: f"schema: {name}" for name in (*schemas, "unknown")},
        "skip": "schema: spec-driven\nskip_specs: true\ncreated: 2026-01-02\nextra: 1",
        "skip-unsound": "skip_specs: true",
        "yes": "schema: spec-driven\nskip_specs: yes",
        "broken": "a: [",
    }
    fill(
        project,
        {f"schemas/{name}/schema.yaml": text for name, text in schemas.items()}
        | {f"changes/{name}/.openspec.yaml": text for name, text in metadata.items()}
        | change(
            "tune",
            MODIFIED
            + requirement("Lid", "It SHALL lock.")
            + MODIFIED
            + requirement("fan")
            + requirement("Gone"),
        )
        | change("kiln")
        | {
            "config.yaml": 'schema: spec-driven\ncontext: " Ours "\nrules: {tasks: [Short, ""], specs: 1}\n'
            "operations: {apply: {guidance: [Test]}}",
            "schemas/glob/templates/t.md": "Template",
            "changes/glob/t/one.md": "- [x] a\n- [x]",
            "changes/glob/t/B/two.md": "- [ ] b",
            "changes/order/todo.md": "- [ ] b",
            "changes/skip/tasks.md": "- [x] a",
            "changes/wrapper/inner/proposal.md": PROPOSAL,
            "changes/.hidden/proposal.md": PROPOSAL,
            "changes/loose/specs/spec.md": ADDED,
            "changes/loose/specs/kiln.md": ADDED,
            "changes/prose/proposal.md": f"# Change: Words\n{PROPOSAL}- **kiln**: add a bell\n- **lid:** drop it",
            "changes/prose/tasks.md": "- [x] a",
            "changes/archive/2026-01-01-old/tasks.md": "- [ ] a",
        },
    )
    agree(
        project.root,
        *(
            "list --sort name",
            "status --all",
            "validate --changes",
            "validate --archived --report findings",
            "schemas",
        ),
        *(
            "templates",
            "templates --schema glob",
            "show tune --diff",
            "show prose",
            "show kiln",
            "show nothing",
        ),
        *(
            "show kiln --type spec -r 2 --no-scenarios",
            "validate nothing --type change",
            "status",
            "status --change wrapper",
        ),
        *(f"instructions apply --change {name}" for name in ("glob", "order", "skip", "prose")),
        *(
            "instructions t --change glob",
            "instructions tasks --change skip",
            "instructions specs --change skip",
        ),
        *("instructions archive --change tune", "instructions nothing --change tune"),
    )


def register(project, **stores):
    """Each store is given by the files in its folder."""
    entries = "".join(
        f"  {name}: {{backend: {{type: git, local_path: {project.root.parent / name}}}}}\n" for name in stores
    )
    project.write(registry_path(), f"version: 1\nstores:\n{entries}")
    for name, files in stores.items():
        for file, text in files.items():
            project.write(f"../{name}/{file}", text)


def store(name, more=""):
    return {
        ".openspec-store/store.yaml": f"version: 1\nid: {name}\n{more}",
        **{f"openspec/{k}": v for k, v in BASE.items()},
    }


@pytest.fixture
def stores(project):
    register(
        project,
        good=store("good", "remote: ../elsewhere"),
        wrong=store("other"),
        gone={},
        extra=store("extra", "more: 1"),
        sick={".openspec-store/store.yaml": "version: 1\nid: sick"},
        bare={"openspec/config.yaml": ""},
    )
    project.git("-C", "../good", "init", "-q")
    project.git("-C", "../good", "remote", "add", "origin", "../origin")
    return project


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"project.md": "Old"},
        {"config.yaml": "store: any"},
        {"changes/archive": "a file", "specs": "a file"},
    ],
    ids=["nothing", "project.md", "pointer", "files"],
)
def test_root_selection_without_stores(project, files):
    for name, text in files.items():
        project.write(f"openspec/{name}", text)
    agree(project.root, "list", "status", "doctor", *([] if "specs" in files else ["validate --all"]))


def test_root_selection_with_stores(stores):
    agree(
        stores.root,
        "list",
        "store list",
        "store doctor",
        "store doctor nothing",
        "store nonsense",
        "list --store-path x",
    )
    agree(
        stores.root,
        *(f"doctor --store {name}" for name in ("good", "wrong", "gone", "extra", "sick", "nothing", "BAD")),
    )
    stores.write(f"{os.environ['XDG_CONFIG_HOME']}/openspec/config.json", {"defaultStore": "good"})
    agree(stores.root, "context")
    for pointer in ("store: good\nreferences: [sick]", "store: [1]", "a: ["):
        below = stores.write("openspec/config.yml", pointer).parent
        agree(below, "doctor")


def test_references_and_a_store_behind_its_upstream(stores):
    references = "references: [good, BAD, {id: far, remote: ../far}, sick, good, 5]"
    fill(stores, change("tune") | {"config.yaml": f"store: good\n{references}"})
    for words in (
        "add .",
        "commit -qm one",
        "commit -q --allow-empty -m two",
        "branch up",
        "reset -q HEAD~",
        "branch -qu up",
    ):
        stores.git("-C", "../good", *words.split())
    (stores.root.parent / "good/openspec/changes/archive").mkdir(parents=True)
    agree(
        stores.root,
        "doctor",
        "context",
        "instructions design --change tune",
        "doctor --store good",
        "store doctor good",
    )
    agree(
        stores.root,
        f"context --code-workspace {stores.root}/openspec/config.yaml",
        "context --code-workspace /no/such/file",
    )
    stores.write(registry_path(), "version: 2")
    fill(stores, {"config.yaml": f"store: [1]\n{references}"})
    agree(stores.root, "doctor", "context", "store list")


def test_times_near_half_a_millisecond_round_alike(project):
    for offset in (499_000, 499_870, 499_890, 499_999, 500_000, 999_499_950):
        fill(project, change(f"c{offset}"))
        for path in (project.root / f"openspec/changes/c{offset}").rglob("*"):
            os.utime(path, ns=(1_798_198_645 * 10**9 + offset,) * 2)
    agree(project.root, "list --sort name", "list")
