import pytest

from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.usage import Usage
from tests.support.work import EXTERNAL


@pytest.mark.parametrize(
    ("usage", "words"),
    [
        (Usage(cost_usd=1204.1, input_tokens=1000, output_tokens=5), "$1,204.10, 1,005 tokens"),
        (Usage(cost_usd=0.0012, at_least=True), "$0.0012+"),
        (Usage(output_tokens=7), "cost unknown, 7 tokens"),
    ],
)
def test_an_unknown_or_tiny_cost_never_reads_as_zero(usage, words):
    assert usage.in_words == words


def test_a_task_costs_the_sum_of_its_runs_and_their_judges(work):
    task, workspace = work.new(), work.workspace
    for expected, judge in (("$0.75", Usage(cost_usd=0.25)), ("$1.25+", Usage())):
        run = work.start(task, EXTERNAL)
        spent = {"turn_usage": (Usage(cost_usd=0.5),), "judge_usage": judge}
        workspace.work.write(lambda tx, run=run, spent=spent: tx.revise(tx.get(Run, run), **spent))
        work.cancel(run)
        for reader in (workspace, workspace.at(workspace.root)):
            assert reader.observer.refresh().durable.spent[task].usage.price == expected
