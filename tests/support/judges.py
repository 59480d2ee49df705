"""A model server on loopback that answers from a script, on the OpenAI and the Anthropic route."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.patience import PATIENCE_SECONDS


class Status(NamedTuple):
    code: int
    message: str = "scripted failure"


class CutShort(str):
    """An answer that the server says has hit the limit of tokens."""


def verdict(*met, **more):
    return json.dumps({"completedCriteria": list(met), "reasons": ["The output shows it."], **more})


class ScriptedJudge:
    """Each entry of `script` is a text, a `Status`, raw bytes, or a function that returns one. The last repeats."""

    def __init__(self):
        self.script, self.requests, self.headers = [""], [], []
        self.asked, self.released = threading.Event(), threading.Event()
        judge = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                judge.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                judge.headers.append(self.headers)
                entry = judge.script.pop(0) if len(judge.script) > 1 else judge.script[0]
                judge.asked.set()
                code, body = _reply(entry() if callable(entry) else entry, self.path)
                with suppress(OSError):
                    self.send_response(code)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(body)))
                    self.send_header("retry-after-ms", "1")
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def held(self, answer):
        """An entry that is answered only once `released` is set."""
        return lambda: self.released.wait(PATIENCE_SECONDS) and answer

    def settings(self, provider="openai", more=""):
        url = self.address + "/v1" * (provider == "openai")
        return f'[judge]\nprovider = "{provider}"\nmodel = "scripted"\nbase_url = "{url}"\n{more}\n'

    @property
    def material(self):
        return self.requests[-1]["messages"][-1]["content"]

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


def _reply(entry, path):
    if isinstance(entry, bytes):
        return 200, entry
    if isinstance(entry, Status):
        return entry.code, json.dumps({"error": {"message": entry.message}}).encode()
    cut = isinstance(entry, CutShort)
    if path.endswith("/messages"):
        body = {
            "content": [{"type": "text", "text": entry}],
            "stop_reason": "max_tokens" if cut else "end_turn",
        }
    else:
        body = {"choices": [{"message": {"content": entry}, "finish_reason": "length" if cut else "stop"}]}
    return 200, json.dumps(body).encode()
