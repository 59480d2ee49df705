import pytest

from tests.interop.oracle import agree, theirs
from tests.support.openspec import change, fill, run
from tests.support.upstream import needs_upstream

pytestmark = [pytest.mark.slow, needs_upstream]


def test_the_real_program_reads_what_init_makes_and_neither_touches_the_others_skills(project):
    assert run(project.root, "init", "--tools", "claude")[0] == 0
    agree(project.root, "doctor", "list")
    ours = project.files()
    assert theirs(project.root, "init", "--tools", "claude")[0] == 0
    both = project.files()
    assert ours.items() < both.items()
    assert run(project.root, "update", "--force")[0] == 0
    assert project.files() == both


def test_show_prints_what_the_real_program_prints(project):
    fill(project, change("tune"))
    for item in ("kiln", "tune"):
        assert run(project.root, "show", item)[:2] == theirs(project.root, "show", item)
