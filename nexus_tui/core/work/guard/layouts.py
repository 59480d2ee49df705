"""Tells tests and CI by their paths."""

import re
from enum import IntEnum

# The first paint imports this module, so the patterns are compiled only when they are used.
SCRIPT_SUFFIX = r"[cm]?[jt]sx?"
_TEST_NAME = rf"""(?x)(^|/)(
        test_[^/]*\.(py|rb|sh|c|cc|cpp) | [^/]*_test\.(py|go|rb|sh|c|cc|cpp|exs|dart) | tests\.(py|rs) | [^/]*_spec\.rb
        | [^/]*[._-](test|spec|test-d|cy)\.{SCRIPT_SUFFIX} | test(-[^/]*)?\.{SCRIPT_SUFFIX}
        | [^/]*(Tests?|TestCase|[a-z]IT)\.(java|kt|scala|groovy|cs|php|swift) | [^/]*\.bats
    )$"""
_TEST_FOLDER = (
    r"(^|/)(tests?|spec|__tests__|__mocks__|__snapshots__|testdata|e2e"
    r"|(unit|integration)[-_]tests?|src/\w+Test)/|\.snap$"
)
_PROSE = r"(^|/)(README[^/]*|spec/.*\.(md|rst))$"
_CI = r"""(?x)^(
        \.(github|gitea|forgejo)/(workflows|actions)/ | \.(circleci|buildkite|woodpecker|ci|gitlab/ci)/
        | \.(gitlab-ci|travis|drone|cirrus|woodpecker)\.ya?ml$ | Jenkinsfile$
        | \.?(azure-pipelines|bitbucket-pipelines|appveyor)\.ya?ml$
    )"""


class Role(IntEnum):
    """How surely a runner takes a file for tests."""

    SOURCE = 0
    AMONG_TESTS = 1
    TEST = 2


def role_of(path: str) -> Role:
    if re.search(_TEST_NAME, path):
        return Role.TEST
    if not re.search(_TEST_FOLDER, path) or re.search(_PROSE, path):
        return Role.SOURCE
    return Role.TEST if path.endswith((".sh", ".t")) else Role.AMONG_TESTS


def is_ci(path: str) -> bool:
    return bool(re.search(_CI, path))
