"""A broker for `simulate` and `demo`, with nothing to install: amqtt, on loopback only.

It runs in a child process, where it does not compete with the agents for the interpreter lock.
The child ends when its standard input closes, so it cannot outlive its parent.
"""

import subprocess
import sys
from importlib.util import find_spec

from flocate.errors import FlocateError
from flocate_broker.endpoint import Endpoint


class EmbeddedBroker:
    endpoint: Endpoint

    def __enter__(self) -> "EmbeddedBroker":
        if not find_spec("amqtt"):
            raise FlocateError(
                "the embedded broker is not installed. "
                "Run `pip install '.[coordinator]'` in flocate's checkout."
            )
        self._process = subprocess.Popen(
            [sys.executable, "-m", "flocate_broker.embedded_server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        assert self._process.stdout
        port = self._process.stdout.readline().strip()
        if not port.isdigit():
            self.__exit__()
            raise FlocateError("the embedded broker did not start. Give another with --broker.")
        self.endpoint = Endpoint(f"mqtt://127.0.0.1:{int(port)}")
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()
