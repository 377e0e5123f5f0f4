"""Ray nodes on loopback. `ray start` will not join such a cluster, so one process holds them all."""

import re
import secrets
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from infra.stack.process import Service
from oceancarbon.tasks.fanout import LOOPBACK_ONLY, private_home


class RayCluster(Service):
    """`cores` are those of each node, the head's first. `environment` gives the nodes the store's key."""

    def __init__(self, folder: Path, environment: Mapping[str, str], cores: Sequence[int] = (1, 1)) -> None:
        self.client_environment = LOOPBACK_ONLY | {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }
        self._scratch = tempfile.TemporaryDirectory(prefix="ray-")  # Its sockets need a short path.
        self.scratch = Path(self._scratch.name)
        super().__init__(
            folder / "ray.log",
            [sys.executable, "-P", Path(__file__).with_name("ray_nodes.py"), *cores],
            {
                **environment,
                **self.client_environment,
                **private_home(self.scratch),
                "RAY_TMPDIR": str(self.scratch),
                "RAY_worker_niceness": "0",  # Or else pieces wait for whatever else the machine does.
            },
        )

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._scratch.cleanup()

    def _announced(self) -> list[str]:
        return re.findall(r"^ready (\S+)\n", self.log.read_text(errors="replace"), re.MULTILINE)

    def ready(self) -> bool:
        return bool(self._announced())

    @property
    def address(self) -> str:
        return self._announced()[0]

    def replace_second_node(self) -> None:
        """Kill it, workers and all, as a reclaimed spot machine is, and start another."""
        before = len(self._announced())
        self.send_signal(signal.SIGUSR1)
        self.wait(lambda: len(self._announced()) > before)
