#!/bin/bash
# Run a Prefect worker, and deploy prefect.yaml to it. A job's driver must be on a Ray node, so the arguments, if
# any, are a command that runs one. When either process ends so does this script, and its container is restarted.
set -eu
set -m  # Without job control the worker would ignore SIGINT, by which it stops itself.
pids=
trap 'kill $pids 2>/dev/null || true; wait' EXIT
trap 'exit 0' INT TERM

pause_while_running() {
    sleep 2 &
    wait $!
    for pid in $pids; do kill -0 "$pid"; done
}

if [ $# -gt 0 ]; then
    "$@" &
    pids=$!
fi
# The worker makes its pool. `prefect work-pool create` would have the server call GitHub.
prefect worker start --pool oceancarbon --type process --install-policy never &
pids="$pids $!"

pause_while_running
until prefect work-pool inspect oceancarbon >/dev/null 2>&1; do pause_while_running; done
prefect --no-prompt deploy --all
echo "The deployments are ready."
while true; do pause_while_running; done
