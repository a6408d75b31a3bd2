"""Results on disk: a JSON Lines file, with a line for each finished fit. Any number of processes may share one."""

import hashlib
import json
import os
import platform
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

VERSION = 1
START = b'{"version":%d,' % VERSION  # of every line that we write
PACKAGES = ("untrained-encoders", "numpy", "scipy", "numba", "torch", "scikit-learn")
Record = dict[str, Any]


class Store:
    """Lines are only ever appended, and only new ones are read, so a record costs the same however many there are.

    `migrate` brings a record of an earlier release up to date as it is read. The file keeps it as it was.
    """

    def __init__(self, path: Path, migrate: Callable[[Record], Record] = lambda record: record) -> None:
        self.path, self._migrate, self._lock = path, migrate, threading.RLock()
        self._start_over()

    def _start_over(self) -> None:
        self.records: dict[str, Record] = {}
        self._bytes_read = self._lines_read = 0
        self._last, self._stamp = b"", (0, 0, 0)  # the last line read, and the state of the file then

    def refresh(self) -> dict[str, Record]:
        """The records by key, with any that other processes have added."""
        with self._lock:
            for line in self._new_lines():
                if line.startswith(START) and not line.endswith(b"\n") and _parsed(line) is None:
                    break  # it is being written, or its writer was killed
                if line.strip():
                    record = self._migrate(self._checked(_parsed(line)))
                    self.records[record["key"]] = record
                self._bytes_read += len(line)
                self._lines_read, self._last = self._lines_read + 1, line
            return self.records

    def add(self, record: Record) -> None:
        line = json.dumps({"version": VERSION, **record}, separators=(",", ":")).encode() + b"\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock, FileLock(self.path.with_suffix(".lock")):
            self.refresh()
            try:
                with self.path.open("ab") as file:
                    file.truncate(self._bytes_read)  # drops what a killed writer left
                    file.write(line if self._last.endswith(b"\n") or not self._bytes_read else b"\n" + line)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(self.path)) from None
            self.refresh()

    def claim(self, key: str) -> FileLock:
        """A lock that tells other processes that this record is being made. It ends with its process."""
        return FileLock(
            self.path.parent / ".claims" / f"{self.path.stem}-{key}.lock", blocking=False, thread_local=False
        )

    def _new_lines(self) -> list[bytes]:
        if not self.path.exists():
            self._start_over()
            return []
        with self.path.open("rb") as file:
            status = os.fstat(file.fileno())
            stamp = status.st_ino, status.st_size, status.st_mtime_ns
            file.seek(self._bytes_read - len(self._last))
            is_appended = stamp[0] == self._stamp[0] and (stamp == self._stamp or stamp[1] != self._stamp[1])
            if not is_appended or file.read(len(self._last)) != self._last:  # someone has edited or replaced it
                self._start_over()
                file.seek(0)
            self._stamp = stamp
            return file.readlines()

    def _checked(self, record: Any) -> Record:
        if not isinstance(record, dict) or "version" not in record:
            raise ValueError(
                f"Line {self._lines_read + 1} of {self.path} is not a record. Delete it, and run it again."
            )
        if record["version"] != VERSION:
            raise ValueError(f"{self.path} has format version {record['version']}, not {VERSION}. Update the library.")
        return record


def _parsed(line: bytes) -> Any:
    with suppress(ValueError):
        return json.loads(line)


def read_records(path: Path) -> list[Record]:
    return list(Store(path).refresh().values())


def key_of(run: Any) -> str:
    return hashlib.sha256(json.dumps(run, sort_keys=True).encode()).hexdigest()[:16]


def machine(device: str = "cpu") -> dict[str, Any]:
    """What a record says of where and when it was made."""
    return _hardware(device) | {"date": datetime.now(UTC).date().isoformat()}


@cache
def _hardware(device: str) -> dict[str, Any]:
    import torch

    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    return {
        "processor": names[0].split(":")[1].strip() if names else platform.processor(),
        "instructions": torch.backends.cpu.get_cpu_capability(),  # a virtual machine may hide its model
        "device": torch.cuda.get_device_name(device) if device.startswith("cuda") else device,
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
    }
