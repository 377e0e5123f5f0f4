#!/bin/sh
# Make the bucket on MinIO, and one key for each policy. It may be run again, and then renews the secrets.
set -eu
export MC_HOST_store="http://admin:${S3_ADMIN_SECRET:?}@${S3_HOST:?}"

add_key() {
    mc admin policy create store "$1" "${0%/*}/policies/$1.json"
    printf '%s\n%s\n' "$1" "$2" | mc admin user add store  # Arguments would show in `ps`.
    mc admin policy attach store "$1" --user "$1"
}

mc mb --ignore-existing store/oceancarbon
add_key writer "${S3_WRITER_SECRET:?}"
add_key reader "${S3_READER_SECRET:?}"
add_key pruner "${S3_PRUNER_SECRET:?}"
