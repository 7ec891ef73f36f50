"""Turn the signals that mean "stop" into a flag."""

import contextlib
import signal
from collections.abc import Iterator
from dataclasses import dataclass

# USR1 is our scripts' warning of a time limit, and USR2 is submitit's.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


@dataclass
class StopRequest:
    number: int = 0  # of the first signal

    def set(self, number: int, _frame: object = None) -> None:
        self.number = self.number or number


@contextlib.contextmanager
def catching_stop_signals() -> Iterator[StopRequest]:
    request = StopRequest()
    # A signal that is ignored, as SIGHUP is under nohup, stays so.
    numbers = [
        n for n in STOP_SIGNALS if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN
    ]
    previous = {number: signal.signal(number, request.set) for number in numbers}
    try:
        yield request
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def dying_on_interrupt() -> Iterator[None]:
    """For steps with nothing to save: Ctrl-C ends the process at once, even inside a compiler."""
    previous = {n: signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def blocking_stop_signals() -> Iterator[None]:
    """A process started in here inherits the block, and so never sees these signals."""
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def disregard_stop_signals() -> None:
    """Lift an inherited block, so that the programs this process starts can be stopped as usual."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
