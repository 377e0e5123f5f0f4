"""MinIO, with the bucket and the keys of `infra/bucket.sh`."""

import secrets
import subprocess
from pathlib import Path

from infra.stack.process import REPOSITORY, Service, answers, free_port, own_environment, program
from oceancarbon.errors import ServiceError

ROLES = ("writer", "reader", "pruner")


class S3Server(Service):
    url = "s3://oceancarbon"

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.secrets = {user: secrets.token_hex(20) for user in ("admin", *ROLES)}
        environment = {
            "MINIO_ROOT_USER": "admin",
            "MINIO_ROOT_PASSWORD": self.secrets["admin"],
            **dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off"),
        }
        super().__init__(folder / "s3.log", self.command(), environment)

    def command(self) -> list[object]:
        places = self.folder / "s3", "--certs-dir", self.folder / "s3-certificates"
        return [program("minio", "minio-server"), "server", *places, "--address", f"127.0.0.1:{self.port}"]

    def ready(self) -> bool:
        return answers(f"{self.endpoint}/minio/health/cluster")

    def environment(self, user: str) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": self.secrets[user],
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def make_bucket(self) -> None:
        program("mc", "minio-client")
        environment = {f"S3_{user.upper()}_SECRET": secret for user, secret in self.secrets.items()}
        environment |= {"S3_HOST": f"127.0.0.1:{self.port}", "MC_CONFIG_DIR": str(self.folder / "s3-client")}
        done = subprocess.run(
            ["sh", REPOSITORY / "infra" / "bucket.sh"],
            env=own_environment() | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise ServiceError(
                f"Cannot make the bucket ({done.stderr.strip()}). `mc` must be MinIO's client."
            )
