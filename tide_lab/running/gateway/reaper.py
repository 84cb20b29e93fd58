"""Kills an agent's processes. Run as a program, it does so when Tide Lab's own process dies without warning.

The program reads "+PID" for each process that is started and "-PID" for each that is gone, until its input closes.
"""

import os
import signal
import sys
from contextlib import suppress


def kill_tree(pid: int, *, running: bool = True) -> None:
    """Kills the process's group and, while it is running, descendants in other groups, such as MCP servers."""
    groups = {pid}
    if running:
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(pid).children(recursive=True):
                with suppress(ProcessLookupError):
                    groups.add(os.getpgid(child.pid))
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    alive: set[int] = set()
    for line in sys.stdin:
        (alive.add if line.startswith("+") else alive.discard)(int(line[1:]))
    for leader in alive:
        kill_tree(leader)
