"""How this process was launched, which cores it has, and whether that is what was meant."""

import logging
import math
import os
import socket
from collections.abc import Sequence
from typing import NamedTuple

from alsr.errors import UserError
from alsr.threads import ISLANDS

# In order: mpiexec inside a Slurm job starts its own helpers with srun.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("PMI_SIZE", "PMI_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
)
_UNBIND = (
    "Give srun its own --cpus-per-task, which it may not inherit from sbatch; "
    "give mpiexec --bind-to none; or ask for --threads 1."
)
_log = logging.getLogger(__name__)


class Launch(NamedTuple):
    tasks: int
    rank: int


class Seat(NamedTuple):
    """Where a rank may run."""

    host: str
    cores: frozenset[int]
    host_cores: int


def launch() -> Launch | None:
    """What mpiexec or srun says that it started, or None without either."""
    for size, rank in _LAUNCHERS:
        if size in os.environ:
            return Launch(int(os.environ[size]), int(os.environ.get(rank, "0")))
    return None


def own_seat() -> Seat:
    count = os.cpu_count() or 1
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(count)
    return Seat(socket.gethostname(), frozenset(cores), count)


def slots_for(threads: int) -> int:
    """How many trials a worker runs at once.

    With one more than fills the threads, its islands run during another's serial step.
    """
    return 1 if threads == 1 else math.ceil(threads / ISLANDS) + 1


def _allocated_cores() -> int | None:
    allocated = os.environ.get("SLURM_CPUS_PER_TASK")
    return int(allocated) if allocated else None


def local_layout(workers: int | None, threads: int | None, trials: int) -> list[int]:
    """Each local worker's threads: by default a worker to a core, or fewer for few trials."""
    seat = own_seat()
    if launch():
        _refuse_one_core(seat, threads or _allocated_cores())
    cores = min(len(seat.cores), _allocated_cores() or len(seat.cores))
    workers = min(workers or max(cores // (threads or 1), 1), trials)
    return [threads or max(cores // workers, 1)] * workers if workers else []


def rank_layout(seats: Sequence[Seat], threads: int | None) -> list[int]:
    """Each MPI rank's threads: by default its share of the cores that it may run on."""
    layout, warned = [], False
    sharers = {seat: seats.count(seat) for seat in set(seats)}
    for seat, sharing in sharers.items():
        _refuse_one_core(seat, threads or _allocated_cores())
        neighbours = sum(count for other, count in sharers.items() if other.host == seat.host)
        wasteful = len(seat.cores) == sharing == 1 and seat.host_cores >= ISLANDS * neighbours
        if wasteful and not (threads or _allocated_cores() or warned):
            _log.warning("Each rank is bound to one core, so its islands take turns. %s", _UNBIND)
            warned = True
    for seat in seats:
        share = max(len(seat.cores) // sharers[seat], 1)
        layout.append(threads or min(share, _allocated_cores() or share))
    return layout


def _refuse_one_core(seat: Seat, threads: int | None) -> None:
    if (threads or 1) > 1 and len(seat.cores) == 1 < seat.host_cores:
        raise UserError(f"{threads} threads on {seat.host} are bound to one core. {_UNBIND}")
