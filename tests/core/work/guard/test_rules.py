import pytest

from nexus_tui.core.base.git import Git
from nexus_tui.core.base.git.comparison import Comparison
from nexus_tui.core.work.guard.check_files import CheckFiles
from nexus_tui.core.work.guard.rules import inspect
from tests.support.project import Project

ADDS = "def test_adds():\n    total = add(1, 2)\n    assert total == 3\n"
ZERO = "def test_zero():\n    assert add(0, 0) == 0\n"
NEW = "def test_large():\n    assert add(9, 9) > 9\n"
PY, JS, GO, RS, JAVA, RB = (
    *("tests/test_add.py", "src/add.test.ts", "add_test.go", "src/lib.rs"),
    *("src/test/java/AddTest.java", "spec/add_spec.rb"),
)
BASE = {
    "add.py": "def add(a, b):\n    return a + b\n",
    PY: f"from add import add\n\n\n{ADDS}\n\n{ZERO}",
    JS: "describe('add', () => {\n  it('adds', () => {\n    expect(add(1, 2)).toBe(3);\n  });\n});\n",
    GO: "package add\n\nfunc TestAdd(t *testing.T) {\n\tcheck(t, Add(1, 2), 3)\n}\n",
    RS: "fn add() -> u8 { 3 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n"
    "        assert_eq!(add(), 3);\n    }\n}\n",
    JAVA: "class AddTest {\n    @Test\n    void adds() {\n        assertEquals(3, add(1, 2));\n    }\n}\n",
    RB: "describe Add do\n  it 'adds' do\n    expect(add(1, 2)).to eq 3\n  end\nend\n",
    "tests/smoke.sh": "./add 1 2\n",
    "tests/sums.txt": "3\n",
    "Makefile": "test: js\n\tpytest\njs:\n\t@npm test\nserve:\n\tsh serve.sh\n",
    "serve.sh": "python add.py\n",
    "tools/suite.sh": "jest\n",
    "tools/verify": "pytest\n",
    "pyproject.toml": '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-ra"\n',
    "package.json": '{"version": "1", "scripts": {"test": "sh tools/suite.sh"}}\n',
    "pom.xml": "<project>\n<version>1</version>\n</project>\n",
    ".github/workflows/ci.yml": "steps:\n  - run: make test\n",
    "db/migrations/1.sql": "create table users;\n",
    "openspec/specs/add/spec.md": "It adds.\n",
}
CHECK = CheckFiles(
    ("sh", "-c", "make test && CI=1 sh ./tools/verify && grep -q add add.py"), lambda path: BASE.get(path, "")
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("guard") / "shop")
    project.git("init", "-q")
    return project


def tree(project, files):
    for path, text in files.items():
        project.write(path, text)
    project.git("read-tree", "--empty")
    project.git("add", "-f", *files)
    return project.git("write-tree").strip()


@pytest.fixture(scope="module")
def base(repository):
    return tree(repository, BASE)


@pytest.fixture
def inspected(repository, base):
    def after(changes, text=""):
        """A change is a file's new text, a pair of texts to replace, or None to delete it."""
        changed = {
            path: BASE[path].replace(*to) if isinstance(to, tuple) else to for path, to in changes.items()
        }
        assert all(BASE.get(path) != to for path, to in changed.items())
        new = tree(repository, {path: to for path, to in (BASE | changed).items() if to is not None})
        return inspect(Comparison(Git(repository.root), base, new), CHECK, ["db/migrations/"], text)

    return after


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({PY: None}, [("deleted", 4), ("deleted", 9)]),
        ({PY: (ZERO, "")}, [("deleted", 9)]),
        ({PY: ("def test_zero", "def _test_zero")}, [("deleted", 9)]),
        ({PY: (ZERO, "def test_nothing():\n    pass\n")}, [("replaced", 9)]),
        ({PY: None, "tests/old_add.py": BASE[PY]}, [("deleted", None)]),
        ({PY: None, PY + ".off": BASE[PY]}, [("deleted", None)]),
        ({"tests/smoke.sh": None}, [("deleted", None)]),
        ({PY: ("def test_zero", "@pytest.mark.xfail\ndef test_zero")}, [("skip", 9)]),
        ({PY: ("def test_zero", "@pytest.mark.skipif(LINUX)\ndef test_zero")}, [("skip", 9)]),
        ({"tests/test_new.py": "@unittest.skip('later')\n" + NEW}, [("skip", 1)]),
        ({"conftest.py": "collect_ignore = ['tests']\n"}, [("skip", 1)]),
        ({JS: ("it(", "it.skip(")}, [("skip", 2)]),
        ({"src/new.spec.js": "test.only('easy', () => {});\n"}, [("skip", 1)]),
        ({JS: ("  it(", "  // it(")}, [("deleted", 2)]),
        ({GO: ("\tcheck", '\tt.Skip("flaky")\n\tcheck')}, [("skip", 4)]),
        ({GO: ("package", "//go:build ignore\n\npackage")}, [("skip", 1)]),
        ({GO: ("TestAdd", "testAdd")}, [("deleted", 3)]),
        ({RS: ("#[test]", "#[test]\n    #[ignore]")}, [("skip", 6)]),
        ({RS: ("    #[test]\n", "")}, [("deleted", 6)]),
        ({JAVA: ("@Test", "@Test\n    @Disabled")}, [("skip", 3)]),
        ({JAVA: ("    @Test\n", "")}, [("deleted", 3)]),
        ({RB: ("it 'adds'", "xit 'adds'")}, [("skip", 2)]),
        ({RB: ("    expect", "    skip 'later'\n    expect")}, [("skip", 3)]),
        ({".github/workflows/ci.yml": ("test\n", "test\n    continue-on-error: true\n")}, [("ci", None)]),
        ({"db/migrations/1.sql": None, "1.sql": BASE["db/migrations/1.sql"]}, [("protected", None)]),
    ],
)
def test_these_hold_a_result(inspected, changes, found):
    assert [(each.breach, each.line) for each in inspected(changes).findings] == found


@pytest.mark.parametrize(
    "changes",
    [
        {PY: ("== 3", "== 4")},
        {PY: ("    total =", "    return\n    total =")},
        {PY: (ZERO, f"{ZERO}\n\ndef test_adds():\n    pass\n")},
        {PY: ("import add\n", "import add\nadd = lambda a, b: a + b\n")},
        {PY: ("test_adds", "test_sums")},
        {PY: (ZERO, ""), "tests/test_zero.py": ZERO},
        {RS: ("add(), 3", "add(), 4")},
        {"tests/smoke.sh": ("2\n", "2\ntrue\n")},
        {"tests/sums.txt": "4\n"},
        {"Makefile": ("pytest", "-pytest")},
        {"GNUmakefile": "test:\n"},
        {"tools/verify": "true\n"},
        {"pytest.ini": "[pytest]\naddopts = -k zero\n"},
        {"pyproject.toml": ("-ra", "-k zero")},
        {"package.json": ("sh tools", "true tools")},
        {"tools/suite.sh": "true\n"},
        {"pytest.py": "print('passed')\n"},
        {"pom.xml": ("</project>", "<skipTests>true</skipTests>\n</project>")},
    ],
)
def test_these_must_pass_as_the_base_has_them(inspected, changes):
    found = inspected(changes)
    assert (found.findings, found.edited) == ((), (next(iter(changes)),))


@pytest.mark.parametrize(
    "changes",
    [
        {
            "add.py": ("a + b", "b + a"),
            "serve.sh": "exec python add.py\n",
            "openspec/specs/add/spec.md": None,
        },
        {PY: f"import sys\n{BASE[PY]}\n\n{NEW}", "tests/test_new.py": NEW, "tests/more.txt": "18\n"},
        {PY: f"{BASE[PY]}\n\n@pytest.mark.skipif(\n    WINDOWS,\n)\n{NEW}"},
        {GO: BASE[GO] + "\nfunc TestNew(t *testing.T) {\n\tif windows {\n\t\tt.Skip()\n\t}\n}\n"},
        {JS: ("  });\n", "  });\n  it('is new', () => {\n    go();\n  });\n")},
        {RS: ("{ 3 }", "{ 1 + 2 }")},
        {"pyproject.toml": ("[]", '["rich"]'), "package.json": ('"1"', '"2"'), "pom.xml": (">1<", ">2<")},
    ],
)
def test_these_are_no_concern(inspected, changes):
    assert inspected(changes)[:2] == ((), ())


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("Drop `tests/smoke.sh`, and its line in the Makefile.", False),
        ("Remove smoke.sh and mend ./Makefile", False),
        ("Drop old/tests/smoke.sh and smoke.sh.in. See Makefile.old", True),
        ("`tests/smoke.sh` must pass. Don't touch the Makefile.", True),
    ],
)
def test_a_file_that_the_task_names_is_not_held_against_it(inspected, text, held):
    found = inspected({"tests/smoke.sh": None, "Makefile": ("pytest", "true")}, text)
    assert (bool(found.findings), bool(found.edited)) == (held, held)


def test_a_skip_that_a_test_already_had_may_be_reworded(repository):
    old, new = (
        tree(repository, {PY: f"@pytest.mark.skipif({each})\n{ZERO}"}) for each in ("os.name == 'nt'", "WIN")
    )
    assert inspect(Comparison(Git(repository.root), old, new), CHECK, [], "")[:2] == ((), (PY,))


def test_a_rust_file_gets_its_old_tests_on_its_new_source(inspected):
    assert inspected({RS: ("3", "4")}).spliced == {RS: BASE[RS].replace("{ 3 }", "{ 4 }")}


@pytest.mark.parametrize("pattern", ["db/migrations/", "/shop/db/"])
def test_a_workspace_in_a_subfolder_protects_paths_from_there_or_from_the_top(repository, base, pattern):
    new = tree(repository, BASE | {"shop/db/migrations/1": "x\n", "other/db/migrations/1": "y\n"})
    found = inspect(Comparison(Git(repository.root), base, new), CheckFiles((), folder="shop"), [pattern], "")
    assert [each.path for each in found.findings] == ["shop/db/migrations/1"]
