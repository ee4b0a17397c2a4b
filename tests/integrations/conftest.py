import pytest

from tests.integrations.shop import Shop


@pytest.fixture(scope="session")
def built_shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("deployment"))


@pytest.fixture
def shop(built_shop):
    built_shop.reset()
    return built_shop
