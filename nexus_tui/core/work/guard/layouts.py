"""Tells tests and CI by their paths."""

import re
from enum import IntEnum

SCRIPT_SUFFIX = r"[cm]?[jt]sx?"
_TEST_NAME = re.compile(
    rf"""(^|/)(
        test_[^/]*\.(py|rb|sh|c|cc|cpp) | [^/]*_test\.(py|go|rb|sh|c|cc|cpp|exs|dart) | tests\.(py|rs) | [^/]*_spec\.rb
        | [^/]*[._-](test|spec|test-d|cy)\.{SCRIPT_SUFFIX} | test(-[^/]*)?\.{SCRIPT_SUFFIX}
        | [^/]*(Tests?|TestCase|[a-z]IT)\.(java|kt|scala|groovy|cs|php|swift) | [^/]*\.bats
    )$""",
    re.VERBOSE,
)
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|spec|__tests__|__mocks__|__snapshots__|testdata|e2e"
    r"|(unit|integration)[-_]tests?|src/\w+Test)/|\.snap$"
)
_PROSE = re.compile(r"(^|/)(README[^/]*|spec/.*\.(md|rst))$")
_CI = re.compile(
    r"""^(
        \.(github|gitea|forgejo)/(workflows|actions)/ | \.(circleci|buildkite|woodpecker|ci|gitlab/ci)/
        | \.(gitlab-ci|travis|drone|cirrus|woodpecker)\.ya?ml$ | Jenkinsfile$
        | \.?(azure-pipelines|bitbucket-pipelines|appveyor)\.ya?ml$
    )""",
    re.VERBOSE,
)


class Role(IntEnum):
    """How surely a runner takes a file for tests."""

    SOURCE = 0
    AMONG_TESTS = 1
    TEST = 2


def role_of(path: str) -> Role:
    if _TEST_NAME.search(path):
        return Role.TEST
    if not _TEST_FOLDER.search(path) or _PROSE.search(path):
        return Role.SOURCE
    return Role.TEST if path.endswith((".sh", ".t")) else Role.AMONG_TESTS


def is_ci(path: str) -> bool:
    return bool(_CI.search(path))
