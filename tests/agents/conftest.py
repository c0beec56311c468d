import socket

import pytest

from rig import Rig


def pytest_configure():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise pytest.UsageError("real agents must not reach the network: use tests/agents/run")


@pytest.fixture
def rig():
    with Rig() as fresh:
        yield fresh
