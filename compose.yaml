# Datajoust on PostgreSQL, Redis and an S3 store. docs/how-to/deploy.md says how to start it.
name: datajoust

x-service: &service
  restart: unless-stopped
  logging: {driver: local}  # which rotates, so that logs cannot fill the disk
  cpuset: ${SITE_CORES:-}

x-image: &image
  <<: *service
  build:
    context: .
    args: {EXTRAS: "${EXTRAS:-}"}
  init: true
  stop_grace_period: 20s
  security_opt: ["no-new-privileges:true"]

x-datajoust: &datajoust
  <<: *image
  volumes: [home:/home/datajoust/site]  # the cache of S3 files, which all replicas share
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  environment: &settings
    DATAJOUST_SECRET_KEY: ${DATAJOUST_SECRET_KEY:?set it in .env}
    DATAJOUST_DATABASE_URL: postgres://datajoust:${POSTGRES_PASSWORD:?set it in .env}@postgres/datajoust
    DATAJOUST_REDIS_URL: redis://:${REDIS_PASSWORD:-}@redis
    DATAJOUST_S3_ENDPOINT_URL: http://s3:8333
    DATAJOUST_S3_BUCKET: datajoust
    AWS_ACCESS_KEY_ID: datajoust
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    DATAJOUST_LOG_FORMAT: ${DATAJOUST_LOG_FORMAT:-json}
    DATAJOUST_LOG_LEVEL: ${DATAJOUST_LOG_LEVEL:-info}
    # Those without a value are passed on from .env, if it has them.
    HF_TOKEN:  # for models that the hub gates
    DATAJOUST_ALLOWED_MODELS:
    DATAJOUST_CACHE_MB:
    DATAJOUST_CONTAINER_CEILINGS:
    DATAJOUST_CONTAINER_PROCESSES:
    DATAJOUST_CONTAINER_RUNTIME:
    DATAJOUST_EMAIL_FROM:
    DATAJOUST_EMAIL_URL:
    DATAJOUST_GENERATORS:
    DATAJOUST_GITHUB_CLIENT_ID:
    DATAJOUST_GITHUB_SECRET:
    DATAJOUST_GPUS:
    DATAJOUST_HSTS_SECONDS:
    DATAJOUST_HSTS_SUBDOMAINS:
    DATAJOUST_LEASE_SECONDS:
    DATAJOUST_LONG_PROCESSES:
    DATAJOUST_METRICS_TOKEN:
    DATAJOUST_OIDC_CLIENT_ID:
    DATAJOUST_OIDC_NAME:
    DATAJOUST_OIDC_SECRET:
    DATAJOUST_OIDC_URL:
    DATAJOUST_QUEUE_PRICES:
    DATAJOUST_REGISTRIES:
    DATAJOUST_REQUIRE_SECOND_FACTOR:
    DATAJOUST_S3_PUBLIC_URL:
    DATAJOUST_SCORING_SECONDS:
    DATAJOUST_SCRIPT_IMAGES:
    DATAJOUST_SITE_URL:
    DATAJOUST_WEB_PROCESSES:
    DATAJOUST_WEBHOOK_NETWORKS:
    DATAJOUST_WORKER_PROCESSES:

x-heartbeat: &heartbeat
  test: [CMD-SHELL, "find /tmp/heartbeat -newermt '30 seconds ago' | grep -q ."]
  interval: 10s
  start_period: 60s

services:
  migrate:
    <<: *datajoust
    command:
      - sh
      - -c
      - >-
        datajoust migrate &&
        django-admin workers add containers --queues containers --from-environment --settings datajoust_platform.settings
    environment:
      <<: *settings
      DATAJOUST_WORKER_TOKEN: ${CONTAINER_WORKER_TOKEN:?set it in .env}
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  web:
    <<: *datajoust
    command: [datajoust, serve, --host, 0.0.0.0, --port, "8000", --no-worker, --no-migrate]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *datajoust
    command: [datajoust, worker, --queues, "scoring,generation", --heartbeat, /tmp/heartbeat]
    healthcheck: *heartbeat

  container-worker:  # An own worker: it has a token for the queue `containers`, and none of the site's keys.
    <<: *image
    command: [datajoust, worker, --url, "http://127.0.0.1:8000", --heartbeat, /tmp/heartbeat]
    healthcheck: *heartbeat
    depends_on:
      web: {condition: service_healthy}
    environment:
      DATAJOUST_WORKER_TOKEN: ${CONTAINER_WORKER_TOKEN:?set it in .env}
      DATAJOUST_CACHE_MB:
      DATAJOUST_CONTAINER_RUNTIME:
      DATAJOUST_GPUS:
    network_mode: host  # Without TLS, it sends its token only to loopback.
    user: root  # which holding the socket amounts to anyway
    pid: host  # to tell the engine's work for a timed run from other work
    cap_add: [SYS_PTRACE]  # to read a timed run's output without the engine's delay
    cpu_shares: 16384  # It holds the clock of a timed run.
    volumes:
      - container-home:/home/datajoust/site  # apart, since the others could not replace root's files
      - /var/run/docker.sock:/var/run/docker.sock
      - /sys/fs/cgroup:/sys/fs/cgroup:ro  # to see whether a timed run was disturbed

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: datajoust
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, datajoust]
      interval: 5s
      start_period: 60s

  redis:  # It keeps nothing: the sweeper sends again whatever a restart loses.
    <<: *service
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:-}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    tmpfs: [/data]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Only its S3 gateway asks for keys, so its other parts listen on loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.volumeSizeLimitMB=1024
      - -master.volumePreallocate=false  # The image's entry point turns it on, which takes gigabytes while empty.
      - -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: datajoust
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    volumes: [s3:/data]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

volumes:
  container-home:
  home:
  postgres:
  s3:
