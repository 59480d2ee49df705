"""A landing's commit message, and the user's `commit-msg` hook."""

import json

CONVENTIONAL = """grep -q '^fix: ' "$1" || { echo 'Start with fix:'; exit 1; }
echo "Seen: $(git branch --show-current) $(git diff --cached --name-only)" >> "$1"
"""


def test_the_subject_follows_the_setting_and_the_users_own_message_wins(shop):
    with shop.home.config_file.open("a") as config:
        config.write('\ncommit_subject = "feat({ref}): {title}"\n')
    shop.accept(shop.run("touch a", "Fix #7 {ref}"))
    shop.landing.set_message(second := shop.run("touch b"), "Mine\n\nFixes #8")
    shop.accept(second)
    assert shop.subjects()[:2] == ["Mine", "feat(task:t1): Fix issue #7 {ref}"]
    assert shop.git("log", "-1", "--format=%b") == "Fixes #8\n\nTask: task:t2"


def test_a_refusal_has_the_agent_write_it_again_and_the_hook_sees_the_right_branch(shop):
    shop.script("hooks/commit-msg", CONVENTIONAL)
    shop.git("branch", "work")
    task = shop.run("touch a", "Work", branch="work")
    shop.go_on("""echo '{"message": "fix: work"}'""")
    assert shop.accept(task).state == "landed"
    assert "Start with fix:" in shop.prompt.read_text()
    assert shop.git("log", "-1", "--format=%B", "work") == "fix: work\n\nTask: task:t1\nSeen: work a"


def test_a_message_that_stays_refused_goes_to_the_user(shop):
    shop.script("hooks/commit-msg", CONVENTIONAL)
    task = shop.run("touch a")
    shop.go_on("echo Still wrong")
    result = shop.accept(task)
    assert (result.state, shop.subjects()) == ("open", ["Start"])
    assert "commit-msg hook refuses" in result.reason and "Start with fix:" in result.reason
    shop.landing.set_message(task, "fix: by hand")
    assert (shop.accept(task).state, shop.subjects()[0]) == ("landed", "fix: by hand")


def test_writing_the_message_again_counts_towards_the_cost(shop):
    shop.home.config_file.write_text(
        shop.home.config_file.read_text().replace("[agents.main]", '[agents.main]\npreset = "claude"')
    )
    shop.script("hooks/commit-msg", CONVENTIONAL)

    def reply(text, dollars):
        return f"echo '{json.dumps({'type': 'result', 'result': text, 'total_cost_usd': dollars})}'"

    task = shop.run(f"touch a; {reply('Done', 1)}")
    shop.go_on(reply('{"message": "fix: work"}', 0.25))
    assert shop.accept(task).state == "landed"
    assert shop.state(task).run.usage.cost_usd == 1.25
