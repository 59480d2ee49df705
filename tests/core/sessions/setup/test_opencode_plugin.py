import json
import shutil
import subprocess
from pathlib import Path

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.sessions.models import Answer
from nexus_tui.core.sessions.setup.agents import AGENTS
from tests.support.agents import QUESTION
from tests.support.work import eventually


@pytest.mark.skipif(not shutil.which("node"), reason="the plugin needs Node")
def test_the_plugin_carries_requests_and_answers_both_ways(stand_in, tmp_path):
    main(["setup", "opencode", "--yes"])
    agent, plugin = (
        stand_in("opencode"),
        shutil.copy(AGENTS["opencode"].files().hooks, tmp_path / "plugin.mjs"),
    )
    command = ["node", Path(__file__).with_name("opencode.mjs"), plugin]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as host:

        def send(kind, **properties):
            print(json.dumps({"type": kind, "properties": properties}), file=host.stdin, flush=True)

        def reply_to(answer):
            (request,) = eventually(lambda: agent.requests)
            assert agent.store.answer(agent.key, request, answer)
            return json.loads(host.stdout.readline())

        # A subagent's request belongs to the conversation that started it, and its end is not that one's.
        send("session.created", info={"id": "child", "parentID": "s1"})
        send("permission.asked", id="p1", sessionID="child", permission="bash", metadata={"command": "ls"})
        assert reply_to(Answer("refuse", "No")) == [
            "/permission/p1/reply",
            {"reply": "reject", "message": "No"},
        ]
        send("session.idle", sessionID="child")
        send("question.asked", id="q1", sessionID="s1", questions=[QUESTION])
        assert reply_to(Answer("answer", answers=(("Red",),))) == [
            "/question/q1/reply",
            {"answers": [["Red"]]},
        ]

        send("permission.asked", id="p2", sessionID="s1", permission="bash")
        eventually(lambda: agent.requests)
        send("permission.replied", requestID="p2", sessionID="s1")
        eventually(lambda: not agent.requests)

        send("message.part.updated", part={"type": "text", "sessionID": "s1", "text": "Done.", "time": {}})
        send("session.created")
        send("session.idle", sessionID="s1")
        eventually(lambda: (agent.session.state, agent.session.said) == ("idle", "Done."))
        host.stdin.close()
        assert host.stdout.read() == ""
