"""Serves a `Hub` to the real `gh` on a Unix socket, and checks all that passes against GitHub's schemas."""

import json
import socketserver
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.github import schemas

TOKEN = "made-up-token-for-the-stand-in"
_REPO = "/repos/{owner}/{repo}"
_ROUTES = {
    ("GET", ""): "get_repository",
    ("GET", "/issues"): "list_issues",
    ("GET", "/issues/{issue_number}"): "get_issue",
    ("GET", "/issues/{issue_number}/comments"): "list_issue_comments",
    ("GET", "/issues/{issue_number}/dependencies/blocked_by"): "list_blockers",
    ("GET", "/labels"): "list_labels",
    ("GET", "/pulls"): "list_pulls",
    ("POST", "/pulls"): "create_pull",
    ("GET", "/pulls/{pull_number}"): "get_pull",
    ("PATCH", "/pulls/{pull_number}"): "update_pull",
    ("GET", "/actions/jobs/{job_id}/logs"): "get_job_log",
}
_NOT_FOUND = 404, {"message": "Not Found"}, {}


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, socket, hub):
        super().__init__(str(socket), _Handler)
        self.hub, self.lock = hub, threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, url = self.server.hub, urlsplit(self.path)
        sent = self._body()
        if hub.offline:
            return
        with self.server.lock:
            try:
                hub.requests.append((self.command, url.path))
                body = json.loads(sent) if sent else None
                status, reply, headers = self._answer(hub, url.path, dict(parse_qsl(url.query)), body)
            except Exception:
                hub.mistakes.append(traceback.format_exc())
                status, reply, headers = 400, {"message": "The request or the reply breaks the schema"}, {}
        is_text = isinstance(reply, str)
        data = (reply if is_text else json.dumps(reply)).encode()
        self.send_response(status)
        kind = "text/plain" if is_text else "application/json; charset=utf-8"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass

    def _body(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") == "chunked":
            if not (chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]):
                break
            sent += chunk
        return sent

    def _answer(self, hub, path, query, body):
        if path.startswith("/logs/"):
            return 200, hub.logs[int(path.removeprefix("/logs/"))], {}
        if hub.logged_out or TOKEN not in self.headers.get("Authorization", ""):
            return 401, {"message": "Bad credentials"}, {}
        if hub.rate_limited:
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 600}
            said = {"message": "API rate limit exceeded"}
            if path == "/graphql":
                return 200, {"errors": [{"type": "RATE_LIMITED", **said}]}, headers
            return 403, said, headers
        if path == "/graphql":
            return 200, _execute(hub, body), {}
        for (method, template), name in _ROUTES.items():
            if method == self.command and (found := schemas.match(_REPO + template, path)):
                operation = schemas.Operation(method, _REPO + template)
                operation.check_request(query, body)
                if "/".join(found[:2]) != hub.path:
                    return _NOT_FOUND
                size, page = min(int(query.get("per_page", 30)), hub.page_size), int(query.pop("page", 1))
                filters = {key: value for key, value in query.items() if key != "per_page"}
                status, reply = getattr(hub, name)(*map(int, found[2:]), **filters, **(body or {}))
                if status == 404:
                    return _NOT_FOUND
                if status == 302:
                    return status, "", {"Location": reply}
                headers = {}
                if isinstance(reply, list):
                    if len(reply) > page * size:
                        following = urlencode({**query, "page": page + 1})
                        headers["Link"] = f'<https://api.github.com{path}?{following}>; rel="next"'
                    reply = reply[(page - 1) * size : page * size]
                return status, operation.reply(status, reply), headers
        raise AssertionError(f"The stand-in has no {self.command} {path}")


def _execute(hub, body):
    """Running the query on GitHub's schema checks both the query and the types of the reply."""
    import graphql

    root = {"repository": lambda _, owner, name, **__: hub.node() if f"{owner}/{name}" == hub.path else None}
    done = graphql.graphql_sync(
        schemas.graphql_schema(), body["query"], root, variable_values=body.get("variables")
    )
    assert not done.errors, done.errors
    return {"data": done.data}
