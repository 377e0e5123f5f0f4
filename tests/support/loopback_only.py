"""A pytest plugin that keeps every test away from real hosts.

The upstream catalog is pointed at a folder that does not exist, also for the commands that tests start, and
this process can neither look up nor connect to another machine.
"""

import ipaddress
import os
import socket
from pathlib import Path

_lookup, _connect, _connect_ex = socket.getaddrinfo, socket.socket.connect, socket.socket.connect_ex


def is_this_machine(host):
    name = host.decode() if isinstance(host, bytes) else host
    if name in (None, "", "localhost", socket.gethostname()):
        return True
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def _require_this_machine(host):
    if not is_this_machine(host):
        raise ConnectionRefusedError(f"tests may not reach {host}")


def _guarded_lookup(host, *arguments, **options):
    _require_this_machine(host)
    return _lookup(host, *arguments, **options)


def _guarded(connect):
    def guarded(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            _require_this_machine(address[0])
        return connect(self, address)

    return guarded


def pytest_configure():
    os.environ["OCEANCARBON_MIRROR"] = str(Path(__file__).parent / "no-mirror")
    os.environ["OCEANCARBON_RETRY_SECONDS"] = "0.002"
    socket.getaddrinfo = _guarded_lookup
    socket.socket.connect, socket.socket.connect_ex = _guarded(_connect), _guarded(_connect_ex)
