"""The process that runs trials, on every back end: `python -m alsr.execution.worker FD THREADS`.

It has a process to itself so that a trial which crashes it takes no coordinator or MPI rank along.
"""

import dataclasses
import logging
import os
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

from alsr.execution.environment import describe_environment
from alsr.execution.machine import slots_for
from alsr.execution.messages import Checkpoint, Event, Finished, Pause, Ready, Stored, Task
from alsr.execution.signals import disregard_stop_signals
from alsr.gp.islands import IslandThreads, make_stop_flag
from alsr.store.record import Record
from alsr.trial import run_trial


def serve(connection: Connection, threads: int) -> None:
    """Run what arrives until the connection closes."""
    environment = describe_environment()
    stop = make_stop_flag()
    islands = ThreadPoolExecutor(threads) if threads > 1 else None
    trials = ThreadPoolExecutor(slots_for(threads))
    sending = threading.Lock()
    waiting: dict[tuple[str, int], threading.Event] = {}

    def send(event: Event) -> None:
        with sending:
            try:
                connection.send(event)
            except OSError:
                os._exit(0)  # the parent is gone

    def checkpoint(record: Record, wait: bool) -> None:
        if wait:
            stored = waiting[record.key] = threading.Event()
        send(Checkpoint(record, is_urgent=wait))
        if wait:
            stored.wait()

    def run(task: Task) -> None:
        try:
            start = dataclasses.replace(task.start, environment=environment)
            own = IslandThreads(islands, stop)
            send(Finished(run_trial(task.cell, start, task.folder, own, checkpoint)))
        except BaseException:  # noqa: BLE001 - the pool would swallow it, and the run would hang
            traceback.print_exc()
            os._exit(1)

    send(Ready(threads, slots_for(threads)))
    while True:
        try:
            command = connection.recv()
        except (EOFError, OSError):
            os._exit(0)  # without waiting for the kernels
        if isinstance(command, Pause):
            stop[0] = 1
        elif isinstance(command, Stored):
            waiting.pop(command.key).set()
        else:
            trials.submit(run, command)


if __name__ == "__main__":
    disregard_stop_signals()
    logging.getLogger("alsr").setLevel(logging.INFO)
    logging.basicConfig(format="%(message)s")
    serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
