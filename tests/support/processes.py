"""What the processes under one are doing."""

from contextlib import suppress

import psutil


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def addresses(processes):
    """The hosts that they listen on or talk to."""
    hosts = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            hosts |= {(link.raddr or link.laddr).ip for link in process.net_connections()}
    return hosts
