"""Prefect's server, and a worker with the deployments of `prefect.yaml`."""

import secrets
from collections.abc import Mapping
from pathlib import Path

from infra.stack.process import REPOSITORY, Service, answers, free_port
from oceancarbon.flows.runtime import NO_TELEMETRY


class PrefectServer(Service):
    def __init__(self, folder: Path, database_url: str) -> None:
        port, self.password = free_port(), secrets.token_hex(20)
        self.url = f"http://127.0.0.1:{port}"
        self.client_environment = NO_TELEMETRY | {
            "PREFECT_API_URL": f"{self.url}/api",
            "PREFECT_API_AUTH_STRING": f"operator:{self.password}",
            "PREFECT_HOME": str(folder / "prefect"),
        }
        environment = self.client_environment | {
            "PREFECT_SERVER_API_AUTH_STRING": f"operator:{self.password}",
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": database_url,
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "prefect" / "ui"),
            "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # The database is new each time.
            "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "2",
        }
        command = ["prefect", "--no-prompt", "server", "start", "--host", "127.0.0.1", "--port", port]
        super().__init__(folder / "prefect-server.log", command, environment)

    def ready(self) -> bool:
        return answers(f"{self.url}/api/health")


class PrefectWorker(Service):
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        super().__init__(
            folder / "prefect-worker.log",
            ["bash", "infra/worker.sh"],
            {**environment, "PREFECT_WORKER_QUERY_SECONDS": "2"},
            REPOSITORY,
        )

    def ready(self) -> bool:
        return "The deployments are ready" in self.log.read_text(errors="replace")
