# The whole service on one machine; see docs/operations.md. infra/secrets.sh makes the secrets.
# Only the S3 server and Prefect are published, on loopback, and both ask for a password.
name: oceancarbon

x-service: &service
  restart: unless-stopped
  init: true
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-ours: &ours
  <<: *service
  image: oceancarbon
  pull_policy: never

x-node-environment: &node-environment
  AWS_ENDPOINT_URL: http://s3:9000
  AWS_ACCESS_KEY_ID: writer
  AWS_SECRET_ACCESS_KEY: ${S3_WRITER_SECRET:?run infra/secrets.sh}
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"
  RAY_AUTH_TOKEN: ${RAY_SECRET:?run infra/secrets.sh}

x-node: &node
  <<: *ours
  shm_size: 1gb
  environment: *node-environment
  env_file: [{path: sources.env, required: false}]  # What a catalog takes as {env(NAME)}.
  volumes:
    - {type: bind, source: ../jobs, target: /jobs, read_only: true, bind: {create_host_path: false}}

services:
  s3:
    <<: *service
    image: &minio quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    command: server /data
    environment:
      MINIO_ROOT_USER: admin
      MINIO_ROOT_PASSWORD: ${S3_ADMIN_SECRET:?run infra/secrets.sh}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
      MINIO_CALLHOME_ENABLE: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["store:/data"]
    healthcheck: {test: [CMD, mc, ready, local], interval: 10s, timeout: 5s, start_period: 1m}

  bucket:
    image: *minio
    entrypoint: [sh, /infra/bucket.sh]
    environment:
      S3_HOST: s3:9000
      S3_ADMIN_SECRET: ${S3_ADMIN_SECRET:?run infra/secrets.sh}
      S3_WRITER_SECRET: ${S3_WRITER_SECRET:?run infra/secrets.sh}
      S3_READER_SECRET: ${S3_READER_SECRET:?run infra/secrets.sh}
      S3_PRUNER_SECRET: ${S3_PRUNER_SECRET:?run infra/secrets.sh}
    volumes: ["./bucket.sh:/infra/bucket.sh:ro", "./policies:/infra/policies:ro"]
    depends_on:
      s3: {condition: service_healthy}

  postgres:
    <<: *service
    image: postgres:17
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${DATABASE_SECRET:?run infra/secrets.sh}
    networks: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: {test: pg_isready --host 127.0.0.1 --username prefect, interval: 5s, retries: 24}

  prefect-server:
    <<: *ours
    build: {context: .., dockerfile: infra/Dockerfile}
    command: prefect --no-prompt server start --host 0.0.0.0
    environment:
      PREFECT_SERVER_API_AUTH_STRING: operator:${PREFECT_SECRET:?run infra/secrets.sh}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${DATABASE_SECRET:?}@postgres/prefect
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
    networks: [default, database]
    ports: ["127.0.0.1:4200:4200"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      start_period: 2m
    depends_on:
      postgres: {condition: service_healthy}

  ray-head:
    <<: *node
    command: ray start --head --port=6379 --num-cpus=0 --object-store-memory=500000000 --include-dashboard=false --block
    healthcheck: {test: ray health-check --address=ray-head:6379, interval: 30s, start_period: 2m}

  ray-worker:
    <<: *node
    command: ray start --address=ray-head:6379 --num-cpus=${WORKER_CORES:-2} --object-store-memory=500000000 --block
    scale: 2
    depends_on:
      ray-head: {condition: service_healthy}

  prefect-worker:
    <<: *node
    command: bash infra/worker.sh ray start --address=ray-head:6379 --num-cpus=0 --object-store-memory=500000000 --block
    environment:
      <<: *node-environment
      PREFECT_API_URL: http://prefect-server:4200/api
      PREFECT_API_AUTH_STRING: operator:${PREFECT_SECRET:?run infra/secrets.sh}
      OCEANCARBON_JOBS: /jobs
      OCEANCARBON_STORE: s3://oceancarbon
      OCEANCARBON_RAY: ray-head:6379
    stop_grace_period: 1m
    depends_on:
      bucket: {condition: service_completed_successfully}
      prefect-server: {condition: service_healthy}
      ray-head: {condition: service_healthy}

networks:
  database: {internal: true}

volumes:
  store:
  database:
