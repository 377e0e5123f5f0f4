"""All services together."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from infra.stack.orchestrator import PrefectServer, PrefectWorker
from infra.stack.postgres import Postgres
from infra.stack.ray_cluster import RayCluster
from infra.stack.s3 import S3Server


@dataclass(frozen=True)
class Stack:
    s3: S3Server
    postgres: Postgres
    server: PrefectServer
    ray: RayCluster
    worker: PrefectWorker
    environment: dict[str, str]
    """The worker's. With it a terminal can deploy, trigger runs and run jobs."""

    def check(self) -> None:
        for service in (self.s3, self.postgres, self.server, self.ray, self.worker):
            service.check()


@contextmanager
def running(folder: Path, jobs: Path, cores: Sequence[int] = (1, 1)) -> Iterator[Stack]:
    """`folder` gets the bucket's data and the logs, and `jobs` holds the configurations to deploy."""
    with ExitStack() as services:
        s3 = services.enter_context(S3Server(folder))
        postgres = services.enter_context(Postgres(folder)).wait()
        s3.wait().make_bucket()
        server = services.enter_context(PrefectServer(folder, postgres.url))
        ray = services.enter_context(RayCluster(folder, s3.environment("writer"), cores))
        environment = {
            **s3.environment("writer"),
            **ray.wait().client_environment,
            **server.wait().client_environment,
            "OCEANCARBON_JOBS": str(jobs),
            "OCEANCARBON_STORE": s3.url,
            "OCEANCARBON_RAY": ray.address,
        }
        worker = services.enter_context(PrefectWorker(folder, environment)).wait()
        yield Stack(s3, postgres, server, ray, worker, environment)
