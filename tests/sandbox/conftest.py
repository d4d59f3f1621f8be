from collections.abc import Iterator
from uuid import uuid4

import pytest

from sandbox import Sandbox
from tests.sandbox.team import Team


@pytest.fixture(scope="package")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Sandbox]:
    with Sandbox(tmp_path_factory.mktemp("sandbox"), demo=False, durable=False) as sandbox:
        yield sandbox
        sandbox.check()
        assert "Traceback" not in (sandbox.control_plane.state_dir / "logs" / "standins.log").read_text()


@pytest.fixture
def team(cluster: Sandbox) -> Iterator[Team]:
    with Team(cluster.client, f"team-{uuid4().hex[:8]}") as team:
        yield team
