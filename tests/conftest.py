import os

import pytest
from hypothesis import settings

from tests.support import Workspace

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# The tests may themselves run inside a job or under mpiexec.
for name in [name for name in os.environ if name.startswith(("SLURM_", "PMI_", "OMPI_COMM_"))]:
    del os.environ[name]


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """For tests that time a process or signal it: no kernel is left to compile."""
    workspace = Workspace(tmp_path_factory.mktemp("warm"))
    workspace.campaign(problems=["I.6.2"], max_points=4)
    workspace.alsr("run", "campaign.toml", "--out", "out")
