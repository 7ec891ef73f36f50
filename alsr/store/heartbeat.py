"""What live jobs say of themselves, for `alsr status`. No result depends on it."""

import contextlib
import json
import socket
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from alsr.atomic import remove_abandoned, write_text, writing_to
from alsr.manifest import is_intact, sealed

BEAT_SECONDS = 5.0
SILENT_SECONDS = 60.0
VERSION = 1


@dataclass(frozen=True)
class Heartbeat:
    running: int
    cores: int
    host: str
    pid: int
    time: float

    @property
    def is_live(self) -> bool:
        is_gone = self.host == socket.gethostname() and not psutil.pid_exists(self.pid)
        return not is_gone and time.time() - self.time < SILENT_SECONDS


def _path(folder: Path, job: str) -> Path:
    return folder / "running" / f"{job}.json"


def beat(folder: Path, job: str, running: int, cores: int) -> None:
    path = _path(folder, job)
    with writing_to(folder):
        path.parent.mkdir(exist_ok=True)
    heartbeat = Heartbeat(running, cores, socket.gethostname(), psutil.Process().pid, time.time())
    write_text(
        path, json.dumps(sealed({"version": VERSION, "job": asdict(heartbeat)})), durable=False
    )


def _read_all(folder: Path) -> dict[Path, Heartbeat]:
    heartbeats = {}
    for path in (folder / "running").glob("*.json"):
        with contextlib.suppress(OSError, ValueError, RecursionError):
            document = json.loads(path.read_bytes())
            if (
                isinstance(document, dict)
                and is_intact(document)
                and document["version"] == VERSION
            ):
                heartbeats[path] = Heartbeat(**document["job"])
    return heartbeats


def live_jobs(folder: Path) -> list[Heartbeat]:
    return [heartbeat for heartbeat in _read_all(folder).values() if heartbeat.is_live]


def sign_off(folder: Path, job: str) -> None:
    with contextlib.suppress(OSError):
        _path(folder, job).unlink()


def clear_dead(folder: Path) -> None:
    remove_abandoned(folder / "running")
    for path, heartbeat in _read_all(folder).items():
        if not heartbeat.is_live:
            path.unlink(missing_ok=True)
