"""The real `gh` against the stand-in."""

import time

import pytest

from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.base.github import GitHub, GitHubFailed, Repo, connect
from nexus_tui.core.base.github.remotes import parse
from tests.support.github.schemas import needs_gh
from tests.support.repository import Repository

API = GitHub("github.com", "team", "shop")
QUERY = "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { __typename } }"


@pytest.mark.parametrize(
    ("address", "repo"),
    [
        ("https://github.com/ada/shop.git", Repo("github.com", "ada/shop")),
        ("https://ada:pass@word@GitHub.com/ada/shop.js/", Repo("github.com", "ada/shop.js")),
        ("git@github.com:ada/shop.git", Repo("github.com", "ada/shop")),
        ("ssh://git@ssh.github.com:443/ada/shop", Repo("github.com", "ada/shop")),
        ("https://gitlab.example/group/part/shop.git", Repo("gitlab.example", "group/part/shop")),
        ("/srv/git/shop.git", None),
        ("../shop", None),
        ("-oProxyCommand=x:a/b", None),
    ],
)
def test_a_remotes_address_names_its_repository(address, repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert parse(address) == repo


@needs_gh
def test_issues_belong_to_upstream_and_no_unknown_host_is_asked(hub, tmp_path):
    repository = Repository(tmp_path / "shop", {"a": "a"})
    repository.git("remote", "add", "elsewhere", "https://forge.example/team/shop")
    with pytest.raises(NotFound):
        connect(repository.path)
    hub.host(repository, "origin", owner="ada")
    hub.host(repository, "upstream")
    assert (connect(repository.path), hub.requests) == (API, [])


@needs_gh
def test_every_page_is_read(hub):
    hub.page_size = 2
    first = hub.issue("한글 {owner}", labels=["a b"])
    hub.issue("Unlabelled")
    last = [hub.issue(title, labels=["a b"], blocked_by=[first]) for title in ("Two", "Three")][-1]
    assert [each["title"] for each in API.pages("issues", labels="a b")] == ["Three", "Two", "한글 {owner}"]
    assert [each["number"] for each in API.pages(f"issues/{last}/dependencies/blocked_by")] == [first]


@needs_gh
def test_a_log_with_colours_is_read(hub):
    hub.logs[7] = "\ufeff\x1b[31mFAILED\x1b[0m\r\n\r\nmore"
    assert API.text("actions/jobs/7/logs") == "\x1b[31mFAILED\x1b[0m\r\n\r\nmore"


@needs_gh
@pytest.mark.parametrize("trouble", ["offline", "logged_out", "rate_limited"])
def test_each_trouble_is_told_apart(hub, trouble):
    setattr(hub, trouble, True)
    for call in (lambda: API.get("issues/1"), lambda: API.query(QUERY)):
        with pytest.raises(GitHubFailed) as raised:
            call()
        assert raised.value.trouble == trouble
        assert ((raised.value.retry_at or 0) > time.time() + 300) == (trouble == "rate_limited")


@needs_gh
def test_no_login_no_issue_and_no_gh(hub, monkeypatch):
    for name, trouble in ((None, "not_found"), ("GH_TOKEN", "logged_out"), ("PATH", "no_gh")):
        if name:
            monkeypatch.setenv(name, "")
        with pytest.raises(GitHubFailed) as raised:
            API.get("issues/1")
        assert raised.value.trouble == trouble


@needs_gh
def test_the_stand_in_notices_what_breaks_a_schema(hub):
    for call in (
        lambda: API.send("POST", "pulls", title="t", head="h", base="b", draft="yes"),
        lambda: API.query(QUERY.replace("__typename", "nonsense")),
    ):
        with pytest.raises(GitHubFailed, match="breaks the schema"):
            call()
    assert "'yes' is not of type 'boolean'" in hub.mistakes[0]
    assert "Cannot query field 'nonsense'" in hub.mistakes[1]
    hub.mistakes.clear()
