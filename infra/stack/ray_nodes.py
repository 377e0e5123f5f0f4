"""The process behind `RayCluster`. Its arguments are the cores of each node; SIGUSR1 replaces the second."""

import signal
import sys
import time
from queue import SimpleQueue

from ray.cluster_utils import Cluster


def main(head: int, second: int, *others: int) -> None:
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": head, "include_dashboard": False})
    requests: SimpleQueue[int] = SimpleQueue()
    signal.signal(signal.SIGUSR1, lambda number, _: requests.put(number))
    for cores in others:
        cluster.add_node(num_cpus=cores)
    while True:
        node = cluster.add_node(num_cpus=second)
        print(f"\nready {cluster.address}", flush=True)
        while requests.empty():
            time.sleep(0.05)
        requests.get()
        cluster.remove_node(node, allow_graceful=False)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
