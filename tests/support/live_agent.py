"""A stand-in for a live agent. It speaks Claude Code's stream-json or, without that option, the Agent Client Protocol.

It plays the steps in `script.json` in its folder, and appends all that it receives to `heard.jsonl`.
"""

import json
import os
import sys
import time


def send(message):
    print(json.dumps(message), flush=True)


def receive():
    if not (line := sys.stdin.readline()):
        sys.exit()
    with open("heard.jsonl", "a") as heard:
        heard.write(line)
    return json.loads(line)


def play(steps):
    """A step sends a message, or is one of `receive`, `exit` and `hold`, which waits for the file `go`."""
    last = {}
    for step in steps:
        if step == "receive":
            last = receive()
        elif step == "exit":
            sys.exit(3)
        elif step == "hold":
            while not os.path.exists("go"):
                time.sleep(0.01)
        else:
            send(step | {"id": last["id"]} if step.get("id") == "last" else step)


def speak_acp(script):
    while True:
        asked = receive()
        reply = {"jsonrpc": "2.0", "id": asked.get("id")}
        if asked.get("method") == "initialize":
            able = {"agentCapabilities": {"loadSession": True}, "_meta": script.get("meta")}
            send(reply | {"result": {"protocolVersion": 1, **able}})
        elif asked.get("method") == "session/new":
            send(reply | script.get("new", {"result": {"sessionId": "s1"}}))
        elif asked.get("method") == "session/load":
            play(script.get("past", []))
            send(reply | script.get("load", {"result": {}}))
        elif asked.get("method") == "session/prompt":
            with open("heard.jsonl") as heard:
                turn = script["turns"][min(heard.read().count("session/prompt"), len(script["turns"])) - 1]
            play(turn[:-1])
            send(reply | turn[-1])


def main():
    with open("script.json") as file:
        script = json.load(file)
    if "stream-json" in sys.argv:
        play(["receive", *script["turns"][0], "receive"])
    else:
        speak_acp(script)


if __name__ == "__main__":
    main()
