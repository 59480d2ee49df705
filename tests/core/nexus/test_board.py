from nexus_tui.core.nexus.dialects import read_tasks
from nexus_tui.core.nexus.models import Board
from tests.support.project import task

BOARD = Board(
    read_tasks(
        {
            "tasks": [
                task(1, status="completed"),
                task(2, [1], "in_progress"),
                task(3, [1]),
                task(4, [2]),
                task(5, [3, 4]),
                task(6, [99]),
                task(7, [7]),
                task(8, status="blocked"),
            ]
        }
    ).tasks
)


def ids(tasks):
    return [each.id for each in tasks]


def test_only_a_pending_task_with_every_dependency_done_is_ready():
    states = {state: ids(tasks) for state, tasks in BOARD.by_state.items()}
    assert states == {"done": [1], "working": [2], "ready": [3], "waiting": [4, 5, 6, 7], "held": [8]}


def test_root_blockers_are_the_open_tasks_that_wait_on_nothing():
    assert ids(BOARD.root_blockers(BOARD.find(5))) == [2, 3]


def test_a_done_task_holds_up_nothing():
    assert (BOARD.holds_up(BOARD.find(2)), BOARD.holds_up(BOARD.find(1))) == (2, 0)


def test_the_longest_chain_leaves_done_work_out():
    assert ids(BOARD.longest_chain) == [2, 4, 5]
