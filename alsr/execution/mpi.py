"""Workers on MPI ranks.

Every rank, rank 0 too, keeps one worker process busy. Rank 0 also coordinates, and the others
relay between their worker and it. No call blocks in MPI, where waiting would spin a core.
"""

import contextlib
import logging
import os
import signal
import time
import traceback
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Any, Self

from alsr.errors import UserError
from alsr.execution.local import LocalCrew
from alsr.execution.machine import Launch, Seat, own_seat, rank_layout
from alsr.execution.messages import Command, Died, Event, Ready, Signalled
from alsr.execution.signals import StopRequest

# A rank looks for messages after a fiftieth of the time that it has been idle, within these.
SHORTEST_NAP, LONGEST_NAP = 0.0005, 0.01

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Hire:
    threads: int  # 0 ends the worker


@dataclass(frozen=True)
class _Leave:
    pass


def _prepare_mpich_wheel() -> None:
    """Under srun, PyPI's MPICH starts only with this network layer. A site's MPI is left alone."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        if "SLURM_STEP_ID" in os.environ and metadata.version("mpich"):
            os.environ.setdefault("MPIR_CVAR_CH4_NETMOD", "ofi")


def srun_plugin() -> str:
    """The value of `srun --mpi` that suits the MPI library which mpi4py finds."""
    import mpi4py  # noqa: PLC0415

    mpi4py.rc.initialize = False
    vendor = _load_mpi().get_vendor()[0]
    return "pmix" if vendor == "Open MPI" else "pmi2"


def _load_mpi() -> Any:
    _prepare_mpich_wheel()
    try:
        from mpi4py import MPI  # noqa: PLC0415 - importing it starts MPI
    except (ImportError, RuntimeError) as error:
        raise UserError(
            f"MPI does not load ({str(error).splitlines()[0]}). On a cluster, load the site's MPI "
            "module; elsewhere, install alsr with its `mpich` extra."
        ) from None
    return MPI


class Mailbox:
    """Messages to and from other ranks, in order."""

    def __init__(self, launch: Launch) -> None:
        self._mpi = _load_mpi()
        self._world = self._mpi.COMM_WORLD
        self.rank, self.size = self._world.rank, self._world.size
        if self.size != launch.tasks:
            raise UserError(
                f"{launch.tasks} tasks were launched, but each is rank 0 of {self.size}: the "
                f"launcher does not match {self._mpi.get_vendor()[0]}. Use `srun --mpi=pmix` for "
                "Open MPI, `srun --mpi=pmi2` for MPICH, or the mpiexec that came with the library."
            )
        self.has_lost_a_rank = False
        self._sending: list[Any] = []
        self._arriving: defaultdict[int, deque[Any]] = defaultdict(deque)
        self._last_active = time.monotonic()

    def gather_seats(self) -> list[Seat]:
        """These are the first messages, so a network that MPI cannot use shows here."""
        seat = own_seat()
        try:
            return self._world.gather(seat) or []
        except self._mpi.Exception as error:
            raise UserError(
                f"rank {self.rank} on {seat.host} cannot reach the others ({error}). Load the "
                "site's MPI module, tell MPI which network interface to use, or submit with "
                "--array, which needs no MPI."
            ) from None

    def send(self, rank: int, message: object) -> None:
        with self._noting_loss():
            self._sending.append(self._world.isend(message, rank))
        self._last_active = time.monotonic()

    def receive(self) -> list[tuple[int, Any]]:
        with self._noting_loss():
            return self._receive()
        return []

    @contextlib.contextmanager
    def _noting_loss(self) -> Iterator[None]:
        """A killed rank can make any call fail, and rank 0 still has records to store."""
        try:
            yield
        except self._mpi.Exception:
            self.has_lost_a_rank = True

    def _receive(self) -> list[tuple[int, Any]]:
        self._sending = [request for request in self._sending if not request.Test()]
        status = self._mpi.Status()
        # The first probe may only make MPI look at the network.
        while found := self._world.improbe(status=status) or self._world.improbe(status=status):
            self._arriving[status.source].append(found.irecv())
        messages = []
        for rank, requests in list(self._arriving.items()):
            while requests and (outcome := requests[0].test())[0]:
                requests.popleft()
                messages.append((rank, outcome[1]))
            if not requests:
                del self._arriving[rank]
        if messages:
            self._last_active = time.monotonic()
        return messages

    @property
    def is_sending(self) -> bool:
        return bool(self._sending)

    @property
    def nap(self) -> float:
        return min(max((time.monotonic() - self._last_active) / 50, SHORTEST_NAP), LONGEST_NAP)

    @contextlib.contextmanager
    def aborting_on_faults(self) -> Iterator[None]:
        """A rank that left alone would hang the others."""
        try:
            yield
        except UserError as error:
            _log.error("Error: %s", error)
            self._world.Abort(os.EX_UNAVAILABLE)
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            self._world.Abort(os.EX_SOFTWARE)
        if self.has_lost_a_rank:
            _log.error("Rank %d lost contact with another. The same command resumes.", self.rank)
            self._world.Abort(os.EX_UNAVAILABLE)

    @contextlib.contextmanager
    def leading(self) -> Iterator[None]:
        """On rank 0: let the others go when the block ends, however it does."""
        try:
            yield
        finally:
            staying = set(range(1, self.size))
            for rank in staying:
                self.send(rank, _Leave())
            while (staying or self.is_sending) and not self.has_lost_a_rank:
                time.sleep(self.nap)
                staying -= {rank for rank, message in self.receive() if isinstance(message, _Leave)}


class MpiCrew:
    """Rank 0's view: worker i is rank i's."""

    def __init__(self, mailbox: Mailbox, seats: list[Seat], threads: int | None) -> None:
        self._mailbox = mailbox
        layout = rank_layout(seats, threads)
        for rank in range(1, mailbox.size):
            mailbox.send(rank, _Hire(layout[rank]))
        self._own = LocalCrew(layout[:1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._own.close()
        for rank in range(1, self._mailbox.size):
            self._mailbox.send(rank, _Hire(0))

    def send(self, worker: int, command: Command) -> None:
        if worker:
            self._mailbox.send(worker, command)
        else:
            self._own.send(0, command)

    def poll(self, timeout: float) -> list[tuple[int, Event]]:
        deadline, nap = time.monotonic() + timeout, 0.0
        while not (events := self._own.poll(nap) + self._mailbox.receive()):
            if time.monotonic() >= deadline:
                break
            nap = self._mailbox.nap
        return events + [(0, Signalled(signal.SIGTERM))] * self._mailbox.has_lost_a_rank


def relay(mailbox: Mailbox, stop: StopRequest) -> None:
    """All that a rank other than 0 does."""
    crew, is_ready, told = LocalCrew([]), False, False
    try:
        while not mailbox.has_lost_a_rank:
            for _, event in crew.poll(mailbox.nap):
                is_ready = isinstance(event, Ready) or (is_ready and not isinstance(event, Died))
                mailbox.send(0, event)
            if stop.number and not told:
                mailbox.send(0, Signalled(stop.number))
                told = True
            for _, message in mailbox.receive():
                if isinstance(message, _Leave):
                    mailbox.send(0, message)
                    while mailbox.is_sending and not mailbox.has_lost_a_rank:
                        mailbox.receive()
                        time.sleep(mailbox.nap)
                    return
                if isinstance(message, _Hire):
                    crew.close()
                    crew = LocalCrew([message.threads] if message.threads else [])
                elif is_ready:  # or else it was meant for a worker that has died since
                    crew.send(0, message)
    finally:
        crew.close()
