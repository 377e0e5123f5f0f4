# `prefect deploy --all` reads each job's configuration from the folder OCEANCARBON_JOBS, and its store and
# cluster from OCEANCARBON_STORE and OCEANCARBON_RAY. See docs/operations.md.
name: oceancarbon

pull: []  # Workers have the package installed.

definitions:
  pool: &pool
    name: oceancarbon
  parameters: &parameters
    config: "{{ job.config }}"
    store: "{{ job.store }}"
    ray: "{{ job.ray }}"

deployments:
  - name: monthly
    entrypoint: &update oceancarbon.flows.update.update
    build:
      - oceancarbon.flows.deployment.read_job: {id: job, flow: *update, file: surface.yaml}
    schedules:
      # By the 20th, last month's SST is final. The later runs make up for an outage, and else find nothing new.
      - {slug: monthly, cron: "0 6 20,23,26 * *", timezone: UTC, active: "{{ job.configured }}"}
    concurrency_limit: {limit: 1, collision_strategy: ENQUEUE}
    parameters: *parameters
    work_pool: *pool

  - name: on-demand
    entrypoint: &osse oceancarbon.flows.osse.osse
    build:
      - oceancarbon.flows.deployment.read_job: {id: job, flow: *osse, file: osse.yaml}
    parameters: *parameters
    work_pool: *pool

  - name: on-demand
    entrypoint: &climatology oceancarbon.flows.climatology.climatology
    build:
      - oceancarbon.flows.deployment.read_job: {id: job, flow: *climatology, file: interior.yaml}
    parameters: *parameters
    work_pool: *pool

  - name: on-demand
    entrypoint: &assess oceancarbon.flows.assess.assess
    build:
      - oceancarbon.flows.deployment.read_job: {id: job, flow: *assess, file: stations.yaml}
    parameters: *parameters
    work_pool: *pool

  - name: on-demand
    entrypoint: &train oceancarbon.flows.train.train
    build:
      - oceancarbon.flows.deployment.read_job: {id: job, flow: *train, file: train.yaml}
    parameters: *parameters
    work_pool: *pool

  - name: on-demand
    entrypoint: &estimate oceancarbon.flows.estimate.estimate_grid
    build:
      - oceancarbon.flows.deployment.read_job: {id: job, flow: *estimate, file: estimate.yaml}
    parameters:
      job: "{{ job.config }}"
      ray: "{{ job.ray }}"
    work_pool: *pool
