"""An S3 server and a two-node Ray cluster, both on loopback only."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import s3fs

from oceancarbon.tasks.fanout import LOOPBACK_ONLY, private_home


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


@contextmanager
def s3_server(folder):
    """MinIO if it is installed, else moto. Sets the AWS variables, and yields the URL of an empty bucket."""
    port, user, password = free_port(), secrets.token_hex(8), secrets.token_hex(16)
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "MINIO_ROOT_USER": user,
        "MINIO_ROOT_PASSWORD": password,
        **dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off"),
    }
    if minio := shutil.which("minio"):
        command = [minio, "server", str(folder), "--address", f"127.0.0.1:{port}"]
    else:
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]

    def bucket_is_made():
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", port)).close()
            s3fs.S3FileSystem().mkdir("ocean")
            return True

    with (
        mock.patch.dict(os.environ, environment),
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            s3fs.S3FileSystem.clear_instance_cache()
            wait_until(bucket_is_made)
            yield "s3://ocean"
        finally:
            server.kill()


class TwoNodes:
    """A head and a second node of one core each, held by a process of their own."""

    def __init__(self, process):
        self._process = process
        self.address = self._reply()

    def replace_second_node(self):
        """Kill it, workers and all, as a reclaimed spot machine is, and start another."""
        print(file=self._process.stdin, flush=True)
        self._reply()

    def _reply(self):
        return next(line.split()[1] for line in self._process.stdout if line.startswith("ready "))


@contextmanager
def ray_cluster(folder):
    shared = LOOPBACK_ONLY | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    with (
        mock.patch.dict(os.environ, shared),
        subprocess.Popen(
            [sys.executable, __file__],
            env=os.environ | private_home(folder),
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        yield TwoNodes(process)


def run_command(*arguments, **options):
    return subprocess.run(command_line(*arguments), capture_output=True, text=True, timeout=1800, **options)


def command_line(*arguments):
    return [str(Path(sys.executable).with_name("oceancarbon")), *map(str, arguments)]


def _hold_cluster():
    from ray.cluster_utils import Cluster

    cluster = Cluster(initialize_head=True, head_node_args={"include_dashboard": False})
    node = cluster.add_node()
    print("ready", cluster.address, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(node, allow_graceful=False)
        node = cluster.add_node()
        print("ready", cluster.address, flush=True)
    cluster.shutdown()


if __name__ == "__main__":
    _hold_cluster()
