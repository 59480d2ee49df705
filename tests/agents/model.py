"""A model on loopback that plays a script to a real agent, in the streaming form of its maker's API."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Use(NamedTuple):
    tool: str
    given: dict


class Refusal(NamedTuple):
    code: int
    error: dict
    headers: tuple[tuple[str, str], ...] = ()


# What each reply says that it took.
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 200


class ScriptedModel:
    """Each entry of `script` is a text, a `Use`, a `Refusal` or an HTTP status. The last repeats."""

    def __init__(self):
        self.script, self.requests = [""], []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                code, headers, body = model._reply(
                    self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                )
                with suppress(OSError):
                    self.send_response(code)
                    for name, value in headers:
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _reply(self, path, request):
        # Agents also ask, with no tools, for such things as a title.
        entry = "A title"
        if request.get("tools"):
            self.requests.append(request)
            entry = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if isinstance(entry, int):
            entry = Refusal(entry, {"message": "scripted failure"})
        if isinstance(entry, Refusal):
            headers = [("Content-Type", "application/json"), *entry.headers]
            return entry.code, headers, json.dumps({"error": entry.error})
        stream = _anthropic if "/messages" in path else _openai if "/responses" in path else _google
        frames = (
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in stream(entry, f"call_{len(self.requests)}")
        )
        return 200, [("Content-Type", "text/event-stream")], "".join(frames)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _anthropic(entry, name):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    if isinstance(entry, Use):
        block = {"type": "tool_use", "id": name, "name": entry.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(entry.given)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": entry}, "end_turn"
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {
        "type": "message_start",
        "message": {**message, "content": [], "usage": usage | {"output_tokens": 1}},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _openai(entry, name):
    if isinstance(entry, Use):
        space, _, tool = entry.tool.rpartition(".")
        item = {"type": "function_call", "call_id": name, "name": tool, "arguments": json.dumps(entry.given)}
        item |= {"namespace": space} if space else {}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": entry}]}
    yield {"type": "response.created", "response": {"id": name}}
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = sum(usage.values())
    yield {"type": "response.completed", "response": {"id": name, "usage": usage}}


def _google(entry, _name):
    used = isinstance(entry, Use)
    part = {"functionCall": {"name": entry.tool, "args": entry.given}} if used else {"text": entry}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage | {"totalTokenCount": sum(usage.values())},
    }
