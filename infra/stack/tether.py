"""Run a command so that nothing it starts outlives it, or outlives whoever holds our standard input.

    tether.py STOP_SIGNAL USER COMMAND...

USER may be empty. Each byte of input is a signal to pass on. A zero, or the end of input, stops the command:
first by STOP_SIGNAL, then by force. Input also ends when its holder is killed, which no handler could see.
"""

import ctypes
import os
import pwd
import select
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

GRACE_SECONDS = 15
_PR_SET_CHILD_SUBREAPER = 36


def identity(user: str | None) -> dict[str, Any]:
    """The arguments with which `Popen` runs a command as `user`, or else as ourselves."""
    return {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []} if user else {}


def main(stop_signal: int, user: str, command: list[str]) -> int:
    if sys.platform == "linux":  # Orphans then become our children, also those in sessions of their own.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    service = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0, **identity(user))
    while service.poll() is None:
        if select.select([0], [], [], 0.1)[0]:
            number = int.from_bytes(os.read(0, 1))
            service.send_signal(number or stop_signal)
            if not number:
                with suppress(subprocess.TimeoutExpired):
                    service.wait(GRACE_SECONDS)
                break
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(service.pid, signal.SIGKILL)
    while left := psutil.Process().children(recursive=True):
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        os.wait()
    return 1 if service.returncode else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2], sys.argv[3:]))
