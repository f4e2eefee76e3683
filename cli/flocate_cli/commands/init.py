"""Create a site: its key, and its settings in site.yaml.

By default `flocate serve` will run a Mosquitto for it, with TLS and a login for each device.
To use a broker that exists already, give --broker; --rules then prints, at any time, the access
rules for that broker's administrator.
"""

import argparse
import shutil
import socket
import time
from pathlib import Path

from flocate.errors import FlocateError
from flocate_cli.options import add_home
from flocate_cli.passwords import ask_password
from flocate_coordinator.settings import BrokerSettings, DashboardSettings, Settings

_CA_FILE = "broker-ca.pem"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="what the site is called (default: the host name)")
    own = parser.add_argument_group("the site's own broker")
    own.add_argument(
        "--listen", default="0.0.0.0", metavar="IP", help="where it listens (default: everywhere)"
    )
    own.add_argument("--port", type=int, default=8883, help="(default: 8883; 0 picks a free one)")
    own.add_argument(
        "--address",
        action="append",
        default=[],
        metavar="HOST",
        help="where devices find it; may be repeated (default: this machine's addresses and name)",
    )
    other = parser.add_argument_group("an existing broker")
    other.add_argument(
        "--broker",
        metavar="URL",
        help="mqtts://USER@HOST[:PORT], or a cluster's URLs with commas; asks for the password",
    )
    other.add_argument(
        "--ca", type=Path, metavar="FILE", help="its authority, if the system does not trust it"
    )
    other.add_argument(
        "--rules",
        nargs="?",
        const="mosquitto",
        choices=["mosquitto", "nats"],
        help="print the access rules of the site that is here already",
    )
    parser.add_argument("--dashboard-port", type=int, metavar="PORT", help="(default: 8700)")
    add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate_broker import accounts, processes
    from flocate_broker.mosquitto import NOT_INSTALLED
    from flocate_coordinator.home import SETTINGS_FILE, SiteHome

    if args.rules:
        home = SiteHome.open(args.home / "site")
        write = accounts.nats_rules if args.rules == "nats" else accounts.mosquitto_rules
        print(write(home.topics, home.accounts(time.time())), end="")
        return
    home = SiteHome.create(args.home / "site", _settings(args))
    if args.ca:  # in the site's folder, where backups and the service will find it
        shutil.copyfile(args.ca, home.path / _CA_FILE)
    print(f"Created the site {home.settings.name}; its settings are in {home.path / SETTINGS_FILE}")
    if args.broker:
        print("`flocate init --rules` prints the access rules for the broker's administrator.")
    elif not processes.find_program("mosquitto"):
        print(NOT_INSTALLED)
    print("Next: run `flocate serve`, and `flocate invite NAME` for each device.")


def _settings(args: argparse.Namespace) -> Settings:
    from flocate_broker.dialling import tls_context
    from flocate_broker.endpoint import Endpoint
    from flocate_broker.processes import free_port

    if args.broker:
        given = Endpoint(args.broker, ca=args.ca and args.ca.read_text(errors="replace"))
        tls_context(given)  # refuses a file that holds no certificate
        password = given.password or (given.username and ask_password(given.username))
        ca = args.ca and _CA_FILE
        broker = BrokerSettings(url=given.url, username=given.username, password=password, ca=ca)
    elif args.ca:
        raise FlocateError("--ca is for an existing broker. Give --broker too, or leave it out.")
    else:
        broker = BrokerSettings(args.listen, args.port or free_port(), args.address)
    port = DashboardSettings.port if args.dashboard_port is None else args.dashboard_port
    name = socket.gethostname().partition(".")[0] if args.name is None else args.name
    return Settings(name=name, broker=broker, dashboard=DashboardSettings(port=port))
