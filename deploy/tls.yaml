# Added to compose.yaml, this puts nginx in front. Its one port serves both the site and the store's signed links.
services:
  proxy:
    image: nginx:stable
    restart: unless-stopped
    logging: {driver: local}
    cpuset: ${SITE_CORES:-}
    ports: ["443:443"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
      - ${TLS_CERTIFICATE:?set it in .env}:/tls/certificate.pem:ro
      - ${TLS_KEY:?set it in .env}:/tls/key.pem:ro
    healthcheck:
      test: [CMD, curl, --fail, --silent, --insecure, "https://127.0.0.1:443/healthz"]
      interval: 10s
    depends_on:
      web: {condition: service_healthy}

  web:
    ports: !reset []
    environment:
      DATAJOUST_S3_PUBLIC_URL: ${DATAJOUST_SITE_URL:?set it in .env}

  container-worker:
    command: [datajoust, worker, --url, "${DATAJOUST_SITE_URL:?set it in .env}", --heartbeat, /tmp/heartbeat]
    depends_on:
      proxy: {condition: service_healthy}
