import pytest

from tests.engines.engines import ENGINES
from tests.engines.shop import LOS_ANGELES, Shop

# fakesnow has no session time zone.
SESSIONS = [
    pytest.param((name, zone), id=f"{name}-{zone.rpartition('/')[2]}", marks=marker)
    for name in ENGINES
    for marker in [getattr(pytest.mark, "slow" if name == "duckdb" else name)]
    for zone in (["UTC"] if name == "snowflake" else ["UTC", LOS_ANGELES])
]


@pytest.fixture(scope="session")
def engine_named(tmp_path_factory):
    """Each engine starts when it is first asked for, and stops after the last test."""
    started = {}

    def engine(name):
        if name not in started:
            started[name] = ENGINES[name](tmp_path_factory.mktemp(name))
        return started[name]

    yield engine
    for each in started.values():
        each.until_stopped.close()


@pytest.fixture(scope="module", params=SESSIONS)
def shop(request, engine_named, tmp_path_factory):
    """Built once for each engine and session. Each test changes it, and leaves it right."""
    name, zone = request.param
    return Shop(tmp_path_factory.mktemp("shop"), engine_named(name), zone)
