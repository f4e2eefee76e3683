"""The embedded broker's process. It prints its port, and serves until standard input closes."""

import asyncio
import logging
import os
import socket
import sys


async def serve(listener: socket.socket) -> None:
    from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
    from amqtt.broker import Broker

    broker = Broker(
        {
            "listeners": {"default": {"type": "external"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}},
        }
    )

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await broker.external_connected(
            StreamReaderAdapter(reader), StreamWriterAdapter(writer), "default"
        )

    await broker.start()
    async with await asyncio.start_server(connected, sock=listener, limit=2**20, backlog=1024):
        await asyncio.to_thread(sys.stdin.read)
        os._exit(0)  # nothing here is worth saving, and amqtt is slow to wind down


def main() -> None:
    logging.disable()
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    # Clients can queue from now on, so the parent need not wait for amqtt to load.
    print(listener.getsockname()[1], flush=True)
    asyncio.run(serve(listener))


if __name__ == "__main__":
    main()
