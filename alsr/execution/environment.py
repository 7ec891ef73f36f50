"""Where a trial ran, and with what."""

import os
import platform
import socket
from importlib import metadata

from llvmlite import binding

import alsr
from alsr.manifest import canonical

_LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "h5py")


def describe_environment() -> str:
    """As JSON."""
    return canonical(
        {
            "host": socket.gethostname(),
            "platform": platform.platform(),
            "cpu": os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name(),
            "slurm_job": os.environ.get("SLURM_JOB_ID"),
            "versions": {
                "alsr": alsr.__version__,
                "python": platform.python_version(),
                **{library: metadata.version(library) for library in _LIBRARIES},
            },
        }
    )
