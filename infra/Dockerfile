# One image for Prefect's server and worker and for all Ray nodes. From the repository's root:
#   docker build --file infra/Dockerfile --tag oceancarbon .
FROM python:3.12-slim-bookworm

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY pyproject.toml requirements.txt README.md LICENSE prefect.yaml ./
COPY catalogs catalogs
COPY flows flows
COPY tasks tasks
COPY src src
COPY infra/worker.sh infra/
# KubeRay's health probes ask an agent that comes with Ray's extra.
RUN pip install --no-cache-dir --constraint requirements.txt . "ray[default]" \
    && rm -rf build catalogs flows tasks src

# Without this file in its home, Ray probes the clouds' metadata addresses.
RUN useradd --create-home --uid 1000 ocean && echo '{}' > /home/ocean/ray_bootstrap_config.yaml
USER 1000

ENV HOME=/home/ocean \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/ocean/prefect-ui \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=nowhere \
    PYTHONUNBUFFERED=1

CMD ["oceancarbon", "--help"]
