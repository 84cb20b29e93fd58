"""Starts an agent's processes, keeps the end of what they log, and sees that none outlives the run."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from tide_lab.models.threads import spawn
from tide_lab.running.attempt import AgentFailed
from tide_lab.running.gateway import reaper

_LOG_BYTES = 2000


class Process:
    """A program in a session of its own, so that Ctrl-C reaches Tide Lab alone."""

    def __init__(
        self,
        command: list[str],
        folder: Path,
        env: dict[str, str],
        service: bool,
        gone: Callable[["Process"], None],
    ) -> None:
        pipe = subprocess.PIPE
        self._popen = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT if service else pipe,
            start_new_session=True,
        )
        self.pid = self._popen.pid
        self.stdin, self.stdout = cast(IO[bytes], self._popen.stdin), cast(IO[bytes], self._popen.stdout)
        self._gone, self._killed, self._lock = gone, False, threading.Lock()
        self._log, self._cut = b"", False
        self._logging = spawn(lambda: self._keep_log(self._popen.stderr or self.stdout))

    @property
    def running(self) -> bool:
        return not self._killed and self._popen.poll() is None

    @property
    def log(self) -> str:
        """The end of its standard error, from a whole line or word on: half of an address would not be masked."""
        text = self._log.decode(errors="replace")
        return (text.partition("\n" if "\n" in text.strip() else " ")[2] if self._cut else text).strip()

    def clear_log(self) -> None:
        self._log, self._cut = b"", False

    def wait(self, seconds: float | None = None) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._popen.wait(seconds)
        return None

    def kill(self) -> None:
        with self._lock:
            if not self._killed:
                reaper.kill_tree(self.pid, running=self.running)
                self._killed = True
                self._popen.wait()
                with suppress(OSError):
                    self.stdin.close()
                self._gone(self)
        wait([self._logging], timeout=1)

    def ending(self) -> str:
        """How it ended, in words."""
        self.wait(1)
        self.kill()
        status = self._popen.returncode
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def _keep_log(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 65536):
                log = self._log + chunk
                self._log, self._cut = log[-_LOG_BYTES:], self._cut or len(log) > _LOG_BYTES


class Processes:
    """All the processes of one run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._alive: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._reaper = subprocess.Popen(
            [sys.executable, "-P", reaper.__file__], stdin=subprocess.PIPE, bufsize=0, start_new_session=True
        )
        self._to_reaper = cast(IO[bytes], self._reaper.stdin)

    def start(self, command: list[str], env: dict[str, str], *, service: bool = False) -> Process:
        with self._lock:
            if self._closed:
                raise AgentFailed("interrupted", "the run was stopped")
            try:
                process = Process(command, self.folder, env, service, self._forget)
            except OSError as error:
                problem = f"'{command[0]}' cannot be started in {self.folder} ({error.strerror})"
                raise AgentFailed("setup", f"{problem}; correct it under [agent] in suite.toml") from None
            self._alive.add(process)
            self._to_reaper.write(f"+{process.pid}\n".encode())
        return process

    def close(self) -> None:
        with self._lock:
            self._closed = True
        try:
            for process in list(self._alive):
                process.kill()
        finally:  # after a second Ctrl-C, the reaper does the rest
            self._to_reaper.close()
            self._reaper.wait()

    def _forget(self, process: Process) -> None:
        self._alive.discard(process)
        with suppress(OSError, ValueError):
            self._to_reaper.write(f"-{process.pid}\n".encode())
