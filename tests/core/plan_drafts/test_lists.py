import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.plan_drafts.lists import read_list

TWO = [("Add foo", "It works"), ("Add bar",)]


def read(text):
    return [(task.title, *task.criteria) for task in read_list(text).tasks]


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Add foo\n  - It works\n- [x] Old\n  - Was fine\n- [ ] Add bar\n",
        "\ufeff* [] Add foo\r\n\t* [ ] It works\r\n\t* [X] Ticked\r\n-[ ] Add bar\r\n- ~~Struck~~",
        "\x1b[32m- Add foo\x1b[0m\n  - It works\nLater\n- Add bar",
        "9. Add foo\n  - It works\n\n10) Add bar",
        " 9. Add foo\n- It works\n10. Add bar",
        "1. Add foo\n1.1 It works\n2. Add bar",
        "1. Add foo\na) It works\n2. Add bar",
        "    • Add foo\n        ◦ It works\n    • Add bar",
        "☐ Add foo\n  – It works\n☑ Old\n☐\u00a0Add bar",
        "Add foo\n  - It works\nAdd bar",
        "Add foo\n\tIt works\n\nAdd bar\n",
        "To do:\n  - **Add foo**\n    - It works\n  - Add\n    bar\n\nThanks!",
        "```markdown\n- [ ] Add foo <!-- id:7 -->\n - It works\n- [/] Add bar\n```\n",
        "He wrote:\n\n> - Add foo\n>   - It works\n> - Add bar",
        "- [ ] Add foo\n  Done when:\n  - It works\n- [ ] Add bar\n- ~~Old~~ (dropped)",
        "- [ ] Add foo\nAcceptance:\n  - It works\n- [x] Old\n  - Later\n    - [ ] Add bar",
        "**1. Add foo**\n- It works\n\n**2. Add bar**",
        "Todo\n====\nA. Add foo\ni. It works\nB. Add bar",
        "一、Add foo\n- It works\n② Add bar",
        "1 - Add foo\n  -It works\n2: Add bar",
        "- Add foo\n  - It works\n- Backend\n  - [x] Old\n- [ ] Add bar",
        "> - Add foo:\n>   - It works\n> - Add bar",
        "---\ntitle: x\n---\n# Now\n<!--\n- Hidden\n-->\n- [ ] Add foo\n  - It works\n---\n```\n- code\n```\n"
        "## Later\n- [x] Old\n  - [ ] Add bar\n- [ ]\n## Notes\n- No task",
    ],
)
def test_every_usual_form_of_a_list_gives_the_same_tasks(text):
    assert read(text) == TWO


@pytest.mark.parametrize(
    "title",
    ["[x](https://example.com) is down", "3.5 mm jacks", "*.py is linted", "-v prints more", "[WIP] 결제"],
)
def test_a_title_that_looks_like_a_marker_stays_whole(title):
    assert read(f"- {title}\n- Other") == read(f"{title}\nOther") == [(title,), ("Other",)]


def test_what_is_left_out_is_named_and_long_text_is_kept():
    long = "word " * 40
    found = read_list(f"# Sprint\nRead this.\n\n- [x] Old\n- [ ] {long}\n\n  ```\n  make it\n  ```\n")
    (task,) = found.tasks
    assert (found.topic, found.notes) == ("Sprint", ["Left out: 1 finished item.", "Left out: 1 other line."])
    assert len(task.title) <= 120 and task.context == f"{long.strip()}\n```\nmake it\n```"


KIT = """\
# Tasks: Gift cards
## Format: `[ID] [P?] [Story] Description`
- **[P]**: may run beside others
## Phase 1: Setup
- [X] T001 Make the folder
## Phase 2: Storage
**Goal**: Cards are kept.
### Tests
- [ ] T002 [P] Test the store
- [x] T003 Add the table
### Code
- [ ] T004 [US1] Add the store
  - with an index
## Phase 3: Selling
- [ ] **T005** Sell one
## Dependencies
### Phase Dependencies
- **Phase 2**: after 1
```
- [ ] T009 An example
```
"""


def test_a_line_that_was_wrapped_at_the_margin_goes_on():
    long = "Let every customer who has an account sign in with the help of"
    assert read(f"- {long}\nGoogle\n- 添加登录\n和注销") == [(f"{long} Google",), ("添加登录 和注销",)]


@pytest.mark.parametrize(
    "text",
    [
        KIT.replace("Phase ", "阶段 "),
        KIT.replace("# Tasks:", "# Phase 2:", 1),
        "## Sprint 1: Cards\n" + KIT.replace("## ", "### "),
    ],
)
def test_phases_are_found_under_any_title_and_in_any_language(text):
    assert [len(task) for task in read(text)] == [3, 2]


def test_a_phase_of_spec_kit_is_one_task_after_the_last():
    found = read_list(KIT)
    assert read(KIT) == [
        ("Phase 2: Storage", "T002 [P] Test the store", "T004 [US1] Add the store"),
        ("Phase 3: Selling", "**T005** Sell one"),
    ]
    first, second = found.tasks
    assert (found.topic, first.needs, second.needs) == ("Gift cards", (), (first.key,))
    assert "Cards are kept" in first.context and "with an index" in first.context


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from([*"-*#>:`\t\r \n\x1b\u3000", "[ ]", "[x]", "1.", "**", "a", "T001", "Phase", "\n  "])
    )
)
def test_no_text_breaks_the_reader(pieces):
    assert all(task.title.isprintable() for task in read_list("".join(pieces)).tasks)


@pytest.mark.parametrize(
    ("text", "said"), [("", "no open item"), ("- [x] a", "1 finished"), ("- a\n" * 500, "500 open")]
)
def test_a_list_with_nothing_or_too_much_is_refused(project, text, said):
    with pytest.raises(InvalidInput, match=said):
        project.workspace.plan_drafts.from_list(text)
