"""Run the device's service, until it is stopped.

It scans, serves the survey page and the fixes, and keeps the model up to date: by training on this
device's survey, or, after `flocate join`, by taking part in the site's rounds. `survey` and
`locate` attach to it. If it is running already, this prints its link.
"""

import argparse
import time
from dataclasses import replace

from flocate.text import printable
from flocate_agent import running
from flocate_agent.home import device_folder
from flocate_cli import device, options, service


def configure(parser: argparse.ArgumentParser) -> None:
    add_page_options(parser)
    device.add_scanner_options(parser)
    options.add_home(parser)


def add_page_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--host",
        help="the address to serve the page on; 0.0.0.0 lets phones in (default: 127.0.0.1)",
    )
    parser.add_argument("--port", type=int, help="the page's port (default: 8471)")


def run(args: argparse.Namespace) -> None:
    folder = device_folder(args.home)
    asked = args.scanner or args.source or args.host or args.port is not None
    if not asked and (agent := running.attach(folder)):
        print(f"The agent is running. Its page:\n{agent.announcement}")
        print(*map(printable, agent.get("api/state")["status"]), sep="\n")
        return
    with service.running(), running.claim(folder):
        _serve(args)


def _serve(args: argparse.Namespace) -> None:
    from flocate_agent import memory
    from flocate_agent.api import serve
    from flocate_agent.service import Service
    from flocate_web.links import announcement, network_urls

    memory.keep_one_heap()
    folder = device_folder(args.home)
    config = device.load_config(folder, args)
    port = config.page.port if args.port is None else args.port
    config = replace(
        config, page=replace(config.page, host=args.host or config.page.host, port=port)
    )
    with Service(folder, config) as agent, serve(agent) as server:
        find3 = running.Client(server.url).get("api/state")["find3_url"]
        link = f"{announcement(server)}\nServer address for FIND3 apps: {find3}"
        if not network_urls(server):
            link += "\nBoth are for this machine alone. To let phones in, add --host 0.0.0.0."
        running.announce(folder, server.url, link)
        link = service.unless_logged(link, "agent")
        print(f"The agent is running. Its page:\n{link}", flush=True)
        while True:
            time.sleep(1)
            memory.give_back_freed()
