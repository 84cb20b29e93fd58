import json
from functools import cache

import pytest

from scenarios.household.building.build import build
from scenarios.household.service.household import Household
from tests.household.playing import Player


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Gives the folder of a seed's world, which is built once. Do not write to it."""
    root = tmp_path_factory.mktemp("household")
    return cache(lambda seed: build(seed, root))


@pytest.fixture(scope="session")
def default_world(built):
    return built(0)


@pytest.fixture(scope="session", params=range(6), ids="seed-{}".format)
def world_folder(request, built):
    """The default world and five variants."""
    return built(request.param)


@pytest.fixture
def new_player(default_world):
    """Starts an attempt in this process. Its arguments are the Household's, or one to share."""

    def start(household=None, **options):
        return Player(household or Household(default_world, **options))

    return start


@pytest.fixture
def player(new_player):
    return new_player()


@pytest.fixture(scope="session")
def values(default_world):
    return json.loads((default_world / "key.json").read_text(encoding="utf-8"))["values"]
