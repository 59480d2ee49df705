"""A stand-in for one repository on GitHub. Its branches are those of a real bare repository."""

import itertools
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.github.schemas import GH
from tests.support.github.server import TOKEN, Server
from tests.support.repository import Repository


@dataclass
class Pull:
    number: int
    title: str
    body: str
    owner: str
    head: str
    base: str
    draft: bool = False
    state: str = "OPEN"
    threads: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    last_head: str = ""


class Hub:
    """`environment` has the real `gh` talk to it, and to nothing else. `close` fails if a schema was broken."""

    def __init__(self, folder: Path, path="team/shop"):
        self.folder, self.path, self.owner = folder, path, path.partition("/")[0]
        self.issues, self.pulls, self.checks, self.logs = {}, {}, {}, {}
        self.requests, self.mistakes = [], []
        self.offline = self.logged_out = self.rate_limited = False
        self.page_size = 100
        self._numbers, self._ids = itertools.count(1), itertools.count(1000)
        # The path of a Unix socket must be short.
        self._private = Path(tempfile.mkdtemp(prefix="hub"))
        (self._private / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {self._private}/socket\n')
        (self._private / "bin").mkdir()
        (self._private / "bin/gh").symlink_to(GH)
        self._server = Server(self._private / "socket", self)
        self.environment = {
            "PATH": f"{self._private}/bin{os.pathsep}{os.environ['PATH']}",
            "GH_CONFIG_DIR": str(self._private),
            "XDG_STATE_HOME": str(self._private),
            "GH_TOKEN": TOKEN,
            "GH_HOST": "github.com",
            "GH_REPO": "",
            "GH_TELEMETRY": "0",
            "GH_NO_UPDATE_NOTIFIER": "1",
        }

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        shutil.rmtree(self._private)
        assert not self.mistakes, "\n".join(self.mistakes)

    # What people do

    def host(self, repository: Repository, remote="origin", owner=None):
        """Publishes the repository's `main`. With `owner`, that remote is their fork."""
        bare = self.bare(owner)
        bare.mkdir(parents=True)
        self.git("init", "-q", "--bare", "--template=", "-b", "main", owner=owner)
        address = f"https://github.com/{owner or self.owner}/{self.path.partition('/')[2]}.git"
        repository.git("remote", "add", remote, address)
        repository.git("config", f"url.{bare}.insteadOf", address)
        repository.git("push", "-qu", remote, "main")

    def bare(self, owner=None):
        return self.folder / f"{owner or self.owner}.git"

    def git(self, *words, owner=None, check=True):
        identity = ("-c", "user.name=Grace", "-c", "user.email=grace@example.com")
        done = subprocess.run(
            ["git", *identity, *words], cwd=self.bare(owner), capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return None if done.returncode else done.stdout.strip()

    def tip(self, branch, owner=None):
        return self.git("rev-parse", "-q", "--verify", f"refs/heads/{branch}", owner=owner, check=False)

    def teammate_pushes(self, branch, files, owner=None):
        clone = Repository(self.folder / f"teammate-{next(self._ids)}")
        clone.git("pull", "-q", self.bare(owner), branch)
        commit = clone.commit(files, "A teammate's change")
        clone.git("push", "-q", self.bare(owner), f"HEAD:{branch}")
        return commit

    def issue(self, title, body="", labels=(), blocked_by=(), state="open", comments=(), role="MEMBER"):
        """Returns its number. `comments` are pairs of an author's association and a text."""
        number = next(self._numbers)
        self.issues[number] = {
            "id": next(self._ids),
            "number": number,
            "title": title,
            "body": body or None,
            "state": state,
            "labels": [{"name": name} for name in labels],
            "html_url": f"https://github.com/{self.path}/issues/{number}",
            "repository_url": f"https://api.github.com/repos/{self.path}",
            "user": {"login": "grace"},
            "author_association": role,
            "comments": len(comments),
            "issue_dependencies_summary": {
                "blocked_by": len(blocked_by),
                "total_blocked_by": len(blocked_by),
            },
            "_blocked_by": list(blocked_by),
            "_comments": list(comments),
        }
        return number

    def check(self, number, name="test", conclusion=None, log=""):
        """Reports a job on the pull request's head. Without a conclusion it is running."""
        self.logs[job := next(self._ids)] = log
        self.checks.setdefault(self._head(self.pulls[number]), {})[name] = {
            "__typename": "CheckRun",
            "databaseId": job,
            "name": name,
            "checkSuite": {"id": "suite"},
            "status": "COMPLETED" if conclusion else "IN_PROGRESS",
            "conclusion": conclusion,
            "detailsUrl": f"https://github.com/{self.path}/actions/runs/1/job/{job}",
        }

    def comment(self, number, path, line, body, role="MEMBER", thread=None):
        """Starts a thread on a line of the head, or adds to `thread`. Returns the thread."""
        pull = self.pulls[number]
        if thread is None:
            thread = {"id": f"T{next(self._ids)}", "isResolved": False, "path": path, "originalLine": line}
            thread |= {"diffSide": "RIGHT", "_comments": []}
            pull.threads.append(thread)
        thread["_comments"].append(self._said(body, role) | {"originalCommit": {"oid": self._head(pull)}})
        return thread

    def review(self, number, state, body="", role="MEMBER"):
        self.pulls[number].reviews[:] = [self._said(body, role) | {"state": state}]

    def merge(self, number):
        """Squashes it into its base."""
        pull = self.pulls[number]
        commit = self.git("commit-tree", self._merged(pull), "-p", self.tip(pull.base), "-m", pull.title)
        self.git("update-ref", f"refs/heads/{pull.base}", commit)
        pull.state = "MERGED"

    # REST: each returns a status and the part of the reply that matters

    def get_repository(self):
        return 200, {"full_name": self.path, "default_branch": "main"}

    def list_issues(self, state="open", labels="", sort="created", direction="desc"):
        """As on GitHub, pull requests are among them."""
        wanted = set(filter(None, labels.split(",")))
        every = [self.get_issue(number)[1] for number in sorted({*self.issues, *self.pulls})]
        found = [
            each
            for each in every
            if state in ("all", each["state"]) and wanted <= {label["name"] for label in each["labels"]}
        ]
        return 200, found[::-1] if direction == "desc" else found

    def get_issue(self, number):
        if pull := self.pulls.get(number):
            shown = {key: self._shown(pull)[key] for key in ("number", "title", "body", "state")}
            return 200, shown | {"labels": [], "pull_request": {}}
        if number not in self.issues:
            return 404, None
        return 200, {key: value for key, value in self.issues[number].items() if not key.startswith("_")}

    def list_issue_comments(self, number):
        comments = self.issues[number]["_comments"]
        return 200, [
            {"author_association": role, "body": body, "user": {"login": "grace"}} for role, body in comments
        ]

    def list_blockers(self, number):
        return 200, [self.get_issue(each)[1] for each in self.issues[number]["_blocked_by"]]

    def list_labels(self):
        names = {label["name"] for issue in self.issues.values() for label in issue["labels"]}
        return 200, [{"name": name} for name in sorted(names)]

    def list_pulls(self, state="open", head=None):
        shown = [self._shown(pull) for pull in reversed(self.pulls.values())]
        return 200, [
            each
            for each in shown
            if state in ("all", each["state"]) and head in (None, each["head"]["label"])
        ]

    def get_pull(self, number):
        return (200, self._shown(self.pulls[number])) if number in self.pulls else (404, None)

    def create_pull(
        self, title, head, base, body="", draft=False, head_repo=None, maintainer_can_modify=True
    ):
        owner, _, branch = head.rpartition(":")
        pull = Pull(0, title, body, owner or self.owner, branch, base, draft)
        if not (self.tip(branch, pull.owner) and self.tip(base)):
            return _invalid("head or base is invalid")
        if self.list_pulls(head=f"{pull.owner}:{branch}")[1]:
            return _invalid(f"A pull request already exists for {pull.owner}:{branch}.")
        if not self.git("rev-list", f"{base}..{self._head(pull)}"):
            return _invalid(f"No commits between {base} and {branch}")
        if len(body) > 65536 or len(title) > 256:
            return _invalid("body or title is too long")
        pull.number = next(self._numbers)
        self.pulls[pull.number] = pull
        return 201, self._shown(pull)

    def update_pull(self, number, **changes):
        vars(self.pulls[number]).update(changes)
        return self.get_pull(number)

    def get_job_log(self, job):
        return (302, f"https://logs.github.localhost/logs/{job}") if self.logs.get(job) else (404, None)

    # GraphQL

    def node(self):
        return {"pullRequest": lambda _, number: self._pull_node(self.pulls[number])}

    def _pull_node(self, pull):
        head = self._head(pull)
        checks = list(self.checks.get(head, {}).values())
        commit = {"oid": head, "statusCheckRollup": {"contexts": self._paged(checks)} if checks else None}
        return {
            "state": pull.state,
            "title": pull.title,
            "isDraft": pull.draft,
            "headRefOid": head,
            "baseRefName": pull.base,
            "baseRef": {"target": {"__typename": "Commit", "oid": self.tip(pull.base)}},
            "mergeable": "MERGEABLE" if self._merged(pull) else "CONFLICTING",
            "commits": self._paged([{"commit": commit}]),
            "latestOpinionatedReviews": self._paged(pull.reviews),
            "reviewThreads": self._paged(
                [thread | {"comments": self._paged(thread["_comments"], 100)} for thread in pull.threads]
            ),
        }

    def _paged(self, nodes, most=None):
        def page(_, first=None, last=None, after=None, **__):
            assert 0 < (first or last) <= 100
            start = max(0, len(nodes) - last) if last else int(after or 0)
            end = start + min(first or last, most or self.page_size)
            more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
            return {"nodes": nodes[start:end], "pageInfo": more, "totalCount": len(nodes)}

        return page

    def _said(self, body, role):
        author = {"__typename": "User", "login": "passer-by" if role == "NONE" else "grace"}
        return {"id": f"C{next(self._ids)}", "body": body, "author": author, "authorAssociation": role}

    def _head(self, pull):
        if pull.state == "OPEN":
            pull.last_head = self.tip(pull.head, pull.owner)
            if pull.owner != self.owner:
                self.git("fetch", "-q", str(self.bare(pull.owner)), pull.head)
        return pull.last_head

    def _merged(self, pull):
        return self.git("merge-tree", "--write-tree", pull.base, self._head(pull), check=False)

    def _shown(self, pull):
        return {
            "number": pull.number,
            "title": pull.title,
            "body": pull.body or None,
            "state": "open" if pull.state == "OPEN" else "closed",
            "draft": pull.draft,
            "html_url": f"https://github.com/{self.path}/pull/{pull.number}",
            "head": {"label": f"{pull.owner}:{pull.head}", "ref": pull.head, "sha": self._head(pull)},
            "base": {"ref": pull.base},
        }


def _invalid(why):
    errors = [{"resource": "PullRequest", "code": "custom", "message": why}]
    return 422, {"message": "Validation Failed", "errors": errors}
