import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.openspec.history.wording import tokens
from nexus_tui.core.openspec.parse.sentences import sentences
from nexus_tui.core.openspec.rebase.text_merge import merge_text

END, LOG, TELL = "A session SHALL end after 30 minutes.", "It MUST log.", "Users SHALL be told why."
SOON = END.replace("30", "15")
STEPS = "- **WHEN** it is idle\n- **THEN** it ends"


@pytest.mark.parametrize(
    "pieces",
    [
        ["It SHALL lock at 80 C.", " It MUST log it.", "\n\nSee `a. B` too."],
        ["It SHALL take e.g. JSON, approx. 5 MB, from Dr. Who etc. Or not."],
        ["It SHALL say “Stop. Now” (see above. Really) and\nwrap.", " Done!"],
        ["会话必须结束。", "提示「好。行」必须显示！", "完"],
        ["세션은 끝난다.", " 토큰은 남는다."],
        ["सत्र समाप्त होगा।", " टोकन रहेगा।"],
        ["Сессия ДОЛЖНА истечь, т.е. Закрыться.", " Токен остаётся."],
        ["One thing.", " It SHALL NOT allow:\n\n- guests\n- bots", "\n\nAnother."],
        ["- **WHEN** asked. Twice\n  more", "\n- **THEN** it gives:\n  - a\n  - b", "\n- **AND** stops"],
        ["WHEN asked", "\nTHEN it answers"],
        ["Limits apply.", "\n\n| Plan | Days |\n| a | 1 |", "\n\n```\nOne. Two\n\n- x\n```"],
    ],
)
def test_text_is_cut_only_where_a_sentence_or_step_surely_ends(pieces):
    assert sentences("".join(pieces)) == ("\n" + pieces[0], *pieces[1:])


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (f"{END} {LOG}", f"{END} It MUST log why.", f"{SOON} {LOG}", f"{SOON} It MUST log why."),
        (END, f"{END} {TELL}", f"{END} {LOG}", f"{END} {LOG} {TELL}"),
        (END, f"{TELL} {END}", SOON, f"{TELL} {SOON}"),
        (END, f"{SOON} {LOG}", f"{SOON} {LOG} {TELL}", f"{SOON} {LOG} {TELL}"),
        (f"{LOG} {END}", f"{LOG} {END} {TELL}", END, f"{END} {TELL}"),
        (f"{END} {LOG}", f"{LOG} {END}", f"{SOON} {LOG}", f"{LOG} {SOON}"),
        (f"{END} {LOG} {TELL}", f"{LOG} {TELL} {END}", f"{LOG} {TELL}", f"{LOG} {TELL}"),
        (END, END.replace("end ", "end\n"), SOON, SOON),
        (
            "会话必须结束。令牌七天。",
            "会话必须结束。令牌两天。",
            "会话可以结束。令牌七天。",
            "会话可以结束。令牌两天。",
        ),
        (
            STEPS,
            f"{STEPS} now\n- **AND** a bell rings",
            f"{STEPS}\n- **AND** we log why",
            f"{STEPS} now\n- **AND** we log why\n- **AND** a bell rings",
        ),
    ],
)
def test_edits_of_different_sentences_are_both_kept(base, ours, theirs, merged):
    assert merge_text(base, ours, theirs) == (merged, merged, None)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "by_word"),
    [
        (
            "It SHALL store keys.",
            "It SHALL NOT store keys.",
            "It SHALL omit keys.",
            "It SHALL NOT omit keys.",
        ),
        (END, SOON, END.replace("minutes", "days"), "A session SHALL end after 15 days."),
        (END, END.replace("30", "45"), SOON, None),
        ("必须在三十分钟后结束。", "必须在五分钟后结束。", "必须在三十天后结束。", "必须在五天后结束。"),
        (
            "세션은 30분 후 끝난다.",
            "웹 세션은 30분 후 끝난다.",
            "세션은 15분 후 끝난다.",
            "웹 세션은 15분 후 끝난다.",
        ),
        ("Use version 1.5 of it.", "Use version 2.5 of it.", "Use version 1.7 of it.", None),
        ("It SHALL allow:\n- a", "It SHALL deny:\n- a", "It SHALL allow:\n- b", "It SHALL deny:\n- b"),
        ("- **THEN** Go. Stay.", "- **THEN** Run. Stay.", "- **THEN** Go. Sit.", "- **THEN** Run. Sit."),
        (f"{END} {LOG}", f"{END} It MUST log why.", END, None),
        (END, f"{END} {LOG}", f"{END} It MUST NOT log.", None),
        (STEPS, f"{STEPS}\n- **AND** the status is 200", f"{STEPS}\n- **AND** the status is 403", None),
        (f"{LOG} {END} {TELL}", f"Never stop. {LOG} {TELL}", f"{LOG} {TELL} Always quit.", None),
    ],
)
def test_two_edits_of_one_sentence_are_a_conflict(base, ours, theirs, by_word):
    assert merge_text(base, ours, theirs) == (ours, theirs, by_word)


@pytest.mark.parametrize(
    "sentence",
    [
        "It SHALL tell the dept. Admin within 5 days.",
        "It SHALL ask Yahoo! Mail within 5 days.",
        "It SHALL show 'Is it certain? You must choose' for 5 days.",
        "It SHALL show **Nothing matched. The search is over** for 5 days.",
        "It SHALL keep logs\n\nfor 5 days.",
        "WHEN it SHALL be idle,\nTHEN it ends in 5 days.",
        "Es SHALL ab dem 1. Januar Daten bzgl. Nutzern 5 Tage halten.",
        "Es SHALL „Alles erledigt. Danke“ 5 Tage zeigen.",
        "Она SHALL хранить сто тыс. SMS 5 дней.",
        "系统 SHALL 显示【完成！】和‘完成。谢谢’5秒。",
    ],
)
def test_a_stop_inside_a_sentence_does_not_make_it_two(sentence):
    ours, theirs = sentence.replace("SHALL", "SHALL NOT"), sentence.replace("5", "9")
    assert merge_text(sentence, ours, theirs)[:2] == (ours, theirs)


def test_a_conflict_leaves_the_other_edits_of_both_sides():
    merged = merge_text(f"{END} {LOG}", f"{END.replace('30', '45')} {LOG} {TELL}", SOON)
    assert (merged.ours, merged.theirs) == (f"{END.replace('30', '45')} {TELL}", f"{SOON} {TELL}")


PIECES = st.lists(
    st.sampled_from(
        ["The", "lid", "SHALL", "lock.", "at", "80", "\n- it", "盖子。", "so:", "\n\n", "(", "`"]
    ),
    max_size=14,
)
EDITS = st.lists(
    st.tuples(st.integers(0, 14), st.integers(0, 3), PIECES.map(lambda each: each[:3])), max_size=2
)


def edited(pieces, edits):
    pieces = list(pieces)
    for at, size, new in edits:
        pieces[at : at + size] = new
    return " ".join(pieces)


@settings(max_examples=300, derandomize=True)
@given(PIECES, EDITS, EDITS)
def test_any_text_merges_to_whole_sentences_and_loses_no_new_one(pieces, our_edits, their_edits):
    texts = [edited(pieces, each) for each in ([], our_edits, their_edits)]
    merged = merge_text(*texts)
    base, ours, theirs, for_us, for_them = (
        set(map(tokens, sentences(each))) for each in (*texts, *merged[:2])
    )
    assert ours - base <= for_us <= ours | theirs and theirs - base <= for_them <= ours | theirs
    assert tokens(merge_text(texts[0], texts[1], texts[0]).ours) == tokens(texts[1])
