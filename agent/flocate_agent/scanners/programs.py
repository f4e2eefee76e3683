"""Running the system's tools, none of which can be trusted to end or to print valid text."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass

from flocate.text import printable
from flocate_agent.scanners.scanner import ScanError, UnusableError

SYSTEM_FOLDERS = ("/usr/sbin", "/sbin")  # where Debian keeps them, outside a user's PATH
TIMEOUT = 30.0  # seconds; a slow driver can take over 20 to sweep three bands


@dataclass(frozen=True)
class Output:
    status: int
    text: str
    errors: str

    @property
    def complaint(self) -> str:
        """The tool's first line, safe for a terminal."""
        line = (self.errors.strip() or self.text.strip()).partition("\n")[0][:160]
        return printable(" ".join(line.split())).rstrip(". ") or f"status {self.status}"


class HungError(ScanError):
    pass


def find(program: str) -> str | None:
    return shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), *SYSTEM_FOLDERS]))


def run(program: str, *arguments: str, timeout: float | None = None) -> Output:
    timeout = timeout or TIMEOUT
    if not (path := find(program)):
        raise UnusableError(f"{program} is not installed. Install it, or choose another scanner.")
    with subprocess.Popen(
        [path, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "LC_ALL": "C"},
        start_new_session=True,  # Termux's tools are scripts, whose children must end with them
    ) as process:
        try:
            text, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise HungError(
                f"{program} did not answer in {timeout:g} s. "
                "Turn WiFi off and on, or list fewer scanning.channels."
            ) from None
        finally:
            if process.returncode is None:
                _kill(process)
    return Output(process.returncode, _decoded(text), _decoded(errors))


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _decoded(output: bytes) -> str:
    return output.decode("utf-8", "replace").replace("\r\n", "\n")
