# Datajoust on PostgreSQL, Redis and an S3 store. docs/operating.md says how to start it.
name: datajoust

x-datajoust: &datajoust
  build: .
  restart: unless-stopped
  init: true
  environment:
    DATAJOUST_SECRET_KEY: ${DATAJOUST_SECRET_KEY:?set it in .env}
    DATAJOUST_SITE_URL: ${DATAJOUST_SITE_URL:-}
    DATAJOUST_EMAIL_URL: ${DATAJOUST_EMAIL_URL:-}
    DATAJOUST_ALLOWED_MODELS: ${DATAJOUST_ALLOWED_MODELS:-}
    DATAJOUST_CONTAINER_CEILINGS: ${DATAJOUST_CONTAINER_CEILINGS:-}
    DATAJOUST_CONTAINER_RUNTIME: ${DATAJOUST_CONTAINER_RUNTIME:-}
    DATAJOUST_GENERATORS: ${DATAJOUST_GENERATORS:-}
    DATAJOUST_QUEUE_PRICES: ${DATAJOUST_QUEUE_PRICES:-}
    DATAJOUST_REGISTRIES: ${DATAJOUST_REGISTRIES:-}
    DATAJOUST_SCRIPT_IMAGES: ${DATAJOUST_SCRIPT_IMAGES:-}
    DATAJOUST_DATABASE_URL: postgres://datajoust:${POSTGRES_PASSWORD:?set it in .env}@postgres/datajoust
    DATAJOUST_REDIS_URL: redis://redis
    DATAJOUST_S3_ENDPOINT_URL: http://s3:8333
    DATAJOUST_S3_BUCKET: datajoust
    AWS_ACCESS_KEY_ID: datajoust
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}

services:
  web:
    <<: *datajoust
    command: [datajoust, serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
      interval: 5s
      start_period: 60s
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      s3: {condition: service_healthy}

  worker:
    <<: *datajoust
    command: [datajoust, worker, --queues, "scoring,generation"]
    depends_on:
      web: {condition: service_healthy}  # which has migrated the database by then

  container-worker:
    <<: *datajoust
    command: [datajoust, worker, --queues, containers]
    user: root  # which holding the socket amounts to anyway
    volumes: [/var/run/docker.sock:/var/run/docker.sock]
    depends_on:
      web: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: datajoust
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, datajoust]
      interval: 5s

  redis:  # No volume: the sweeper sends again whatever a restart loses.
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs
    restart: unless-stopped
    command: [server, -dir=/data, -s3, -ip.bind=0.0.0.0, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment:
      AWS_ACCESS_KEY_ID: datajoust
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    volumes: [s3:/data]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

volumes:
  postgres:
  s3:
