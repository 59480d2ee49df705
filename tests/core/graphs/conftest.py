import pytest

from tests.support.night import Night


@pytest.fixture
def make_night(project):
    made = []

    def make(**options):
        made.append(Night(project, **options))
        return made[-1]

    yield make
    for night in made:
        night.stop()


@pytest.fixture
def night(make_night):
    return make_night()
