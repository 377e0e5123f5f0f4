#!/bin/sh
# Write random secrets for compose.yaml to .env beside it. An existing file is never replaced.
set -euC
umask 077
for name in S3_ADMIN S3_WRITER S3_READER S3_PRUNER DATABASE PREFECT RAY; do
    echo "${name}_SECRET=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
done > "$(dirname "$0")/.env"
