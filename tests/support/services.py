"""Services of the local stack, one at a time and with their variables set in this process."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import s3fs

from infra.stack.process import answers, search_path
from infra.stack.process import free_port as free_port
from infra.stack.ray_cluster import RayCluster
from infra.stack.s3 import S3Server


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def installed(*programs):
    return all(shutil.which(name, path=search_path()) for name in programs)


class _Moto(S3Server):
    """It checks no keys, and forgets everything when it is killed."""

    def command(self):
        return [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", self.port]

    def ready(self):
        return answers(f"{self.endpoint}/moto-api/data.json")


@contextmanager
def s3_service(folder):
    """MinIO if it is installed, else moto. Sets the AWS variables; the server's `url` is an empty bucket's."""
    with (
        (S3Server if installed("minio") else _Moto)(folder) as server,
        mock.patch.dict(os.environ, server.wait().environment("admin")),
    ):
        s3fs.S3FileSystem.clear_instance_cache()
        s3fs.S3FileSystem().mkdir(server.url)
        yield server


@contextmanager
def s3_server(folder):
    with s3_service(folder) as server:
        yield server.url


@contextmanager
def ray_cluster(folder):
    """A head and a second node of one core each, with this process's key to the bucket."""
    key = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    with RayCluster(folder, key) as cluster, mock.patch.dict(os.environ, cluster.wait().client_environment):
        yield cluster


def run_command(*arguments, **options):
    return subprocess.run(command_line(*arguments), capture_output=True, text=True, timeout=1800, **options)


def command_line(*arguments):
    return [str(Path(sys.executable).with_name("oceancarbon")), *map(str, arguments)]
