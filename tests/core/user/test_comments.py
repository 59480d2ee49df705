from dataclasses import replace

from nexus_tui.core.user.comments import Comment, Comments, as_note


def test_two_dashboards_share_comments_and_a_damaged_one_costs_only_itself(tmp_path):
    one, other = Comments(tmp_path, "task:t1"), Comments(tmp_path, "task:t1")
    one.save(Comment("b.py", "둘째", 3, ("x",)))
    other.save(Comment("a.py", "first"))
    (next(tmp_path.iterdir()) / "broken.json").write_text("{")
    assert [each.text for each in one.all()] == ["first", "둘째"]
    assert Comments(tmp_path, "task:t2").all() == []


def test_only_what_was_delivered_counts_as_sent(tmp_path):
    comments, first, second = Comments(tmp_path, "t"), Comment("a", "one"), Comment("b", "two")
    comments.save(first)
    comments.save(replace(second, text="edited meanwhile"))
    comments.mark_sent([first, second])
    assert [(each.text, each.sent) for each in comments.all()] == [("one", True), ("edited meanwhile", False)]
    comments.mark_sent(comments.unsent())
    assert [(each.text, each.sent) for each in comments.all()] == [("edited meanwhile", True)]


def test_the_last_review_is_the_latest_other_version_seen(tmp_path):
    comments = Comments(tmp_path, "t")
    for version in "aabb":
        comments.mark_seen(version)
    assert [comments.progress().before(version) for version in "bc"] == ["a", "b"]


def test_the_note_gives_each_comment_its_place_and_its_lines():
    comments = [
        Comment("cart.py", "Round\nat the end", 4, ("a = 1", "b = 2")),
        Comment("old.py", "Keep this", 9, ("gone()",), "old"),
        Comment("README.md", "Too long"),
    ]
    assert as_note(comments, "Nearly. ").split("\n\n") == [
        "Nearly.",
        "1. cart.py:4-5\n   > a = 1\n   > b = 2\n   Round\n   at the end",
        "2. old.py:9 (removed lines, numbered as in the old file)\n   > gone()\n   Keep this",
        "3. README.md\n   Too long",
    ]
