# Added to compose.yaml, this lets Celery workers on other machines in. An own worker needs none of it.
# Nothing here is encrypted: use a VPN's address.
services:
  postgres:
    ports: ["${PRIVATE_ADDRESS:?set it in .env}:5432:5432"]
  redis:
    ports: ["${PRIVATE_ADDRESS:?set it in .env}:6379:6379"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
  s3:
    ports: ["${PRIVATE_ADDRESS:?set it in .env}:8333:8333"]
