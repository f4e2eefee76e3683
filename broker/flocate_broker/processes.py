"""Running a server as a child that cannot outlive this process."""

import os
import shutil
import socket
import subprocess
import time
from typing import Any

# The subshell waits for the end of its input, which comes when this process closes the pipe or
# dies, even by SIGKILL. It then ends its own process group: itself and the server.
# A connection is an open file, and the usual limit of 1,024 is too few for a large site.
_TETHER = """
exec 3<&0
(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
ulimit -Sn 16384 2>/dev/null || ulimit -Sn "$(ulimit -Hn)"
exec "$@" 3<&-
"""


def find_program(name: str) -> str | None:
    """Servers are installed in sbin, which is not on an ordinary user's path."""
    folders = [*os.get_exec_path(), "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders))


def start_tethered(command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["sh", "-c", _TETHER, "sh", *command],
        stdin=subprocess.PIPE,
        start_new_session=True,
        **options,
    )


def stop(process: "subprocess.Popen[bytes]") -> None:
    """At once: these servers keep nothing that is worth a tidy exit."""
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()


def listens(process: "subprocess.Popen[bytes]", host: str, port: int, patience: float = 30) -> bool:
    """Wait until the server takes connections; false if it ends first."""
    deadline = time.monotonic() + patience
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            time.sleep(0.01)
        else:
            return True
    return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
