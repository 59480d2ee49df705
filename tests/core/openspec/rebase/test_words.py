import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.openspec.rebase.words import merge_text, plain_words

BASE = "A session SHALL end after 30 minutes."
STEPS = "- **WHEN** it is idle\n- **THEN** it ends"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (
            BASE,
            BASE.replace("A ", "A web "),
            BASE.replace("30", "15"),
            "A web session SHALL end after 15 minutes.",
        ),
        (BASE, BASE.replace("30", "30 idle"), BASE.replace("30", "15"), BASE.replace("30", "15 idle")),
        (BASE, BASE.replace("30", "15 idle"), BASE.replace("30", "15"), BASE.replace("30", "15 idle")),
        (
            BASE,
            BASE.replace("end after", "stop\nafter"),
            BASE.replace("30", "15"),
            "A session SHALL stop\nafter 15 minutes.",
        ),
        (
            BASE,
            f"{BASE} Users MUST be told.",
            f"{BASE} It MUST log.",
            f"{BASE} It MUST log. Users MUST be told.",
        ),
        (
            BASE,
            f"Users MUST be told. {BASE}",
            BASE.replace("30", "15"),
            f"Users MUST be told. {BASE.replace('30', '15')}",
        ),
        (f"It MUST log. {BASE}", f"It MUST log. {BASE} Go.", BASE, f"{BASE} Go."),
        (
            STEPS,
            f"{STEPS}\n- **AND** a bell rings",
            f"{STEPS}\n- **AND** we log why",
            f"{STEPS}\n- **AND** we log why\n- **AND** a bell rings",
        ),
        (STEPS, f"{STEPS} now\n- **AND** a bell rings", f"{STEPS}\n- **AND** we log why", None),
        (
            "会话必须在三十分钟后结束。",
            "网页会话必须在三十分钟后结束。",
            "会话必须在五分钟后结束。",
            "网页会话必须在五分钟后结束。",
        ),
        (
            "세션은 30분 후에 끝난다.",
            "웹 세션은 30분 후에 끝난다.",
            "세션은 15분 후에 끝난다.",
            "웹 세션은 15분 후에 끝난다.",
        ),
    ],
)
def test_both_edits_are_kept(base, ours, theirs, merged):
    merged = merged or f"{STEPS} now\n- **AND** a bell rings\n- **AND** we log why"
    assert merge_text(base, ours, theirs) == (merged, merged)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (BASE, BASE.replace("30", "45"), BASE.replace("30", "15")),
        (BASE, BASE.replace("minutes", "hours"), BASE.replace("30", "15")),
        (BASE, BASE.replace("30", "30 idle"), BASE.replace("30", "30 active")),
        ("Use version 1.5 of it.", "Use version 2.5 of it.", "Use version 1.7 of it."),
        (f"{BASE} It MUST log.", f"{BASE} It MUST log why.", BASE),
        (BASE, f"{BASE} It MUST log.", f"{BASE} It MUST NOT log."),
        (STEPS, f"{STEPS}\n- **AND** the status is 200", f"{STEPS}\n- **AND** the status is 403"),
    ],
)
def test_a_true_conflict_gives_both_sides(base, ours, theirs):
    assert merge_text(base, ours, theirs) == (ours, theirs)


def edits(prefix):
    """Insertions, replacements and deletions, whose new words say which side wrote them."""
    new = st.sampled_from(["{}", "{} and the", "{}.", ". {} it.", "\n- {}", "({})", ""])
    return st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3), new), max_size=3).map(
        lambda found: [(at, size, text.format(f"{prefix}{n}")) for n, (at, size, text) in enumerate(found)]
    )


def edited(tokens, changes):
    tokens = list(tokens)
    for at, size, text in changes:
        tokens[at % len(tokens) : at % len(tokens) + size] = [text]
    return " ".join(filter(None, tokens))


TOKENS = st.lists(
    st.sampled_from(["the", "lid", "SHALL", "lock.", "at", "80", "\n- it", "盖子"]), min_size=1, max_size=20
)


@settings(max_examples=500)
@given(TOKENS, edits("Ours"), edits("Theirs"))
def test_a_merge_loses_no_word_that_a_side_added(tokens, our_edits, their_edits):
    base, ours, theirs = (edited(tokens, each) for each in ([], our_edits, their_edits))
    merged = merge_text(base, ours, theirs)
    for side, result in zip((ours, theirs), merged, strict=True):
        assert set(plain_words(side)) - set(plain_words(base)) <= set(plain_words(result))
    assert set(plain_words(merged.ours)) <= {*plain_words(ours), *plain_words(theirs)}
    assert plain_words(merge_text(base, ours, base).ours) == plain_words(ours)
    assert plain_words(merge_text(base, base, theirs).ours) == plain_words(theirs)
