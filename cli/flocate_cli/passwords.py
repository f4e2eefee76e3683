"""Passwords are asked for, since anyone on the machine can read a command's arguments."""

import getpass
import sys

from flocate.errors import FlocateError


def ask_password(username: str) -> str:
    if sys.stdin.isatty():
        password = getpass.getpass(f"The broker's password for {username}: ")
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    if not password:
        raise FlocateError(f"no password for {username!r}. Type it when asked, or pipe it in.")
    return password
