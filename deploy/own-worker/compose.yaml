# An own worker under Docker. docs/how-to/add-your-own-workers.md says how to start it.
name: datajoust-worker

services:
  worker:
    image: datajoust
    command: [datajoust, worker, --url, "${DATAJOUST_URL:?set it to the site's address}"]
    environment:
      DATAJOUST_WORKER_TOKEN: ${DATAJOUST_WORKER_TOKEN:?set it to the worker's token}
      DATAJOUST_HOME: /var/lib/datajoust-worker
    init: true
    restart: unless-stopped
    user: "0"  # root, which holding the socket amounts to anyway
    volumes:
      - cache:/var/lib/datajoust-worker
      - /var/run/docker.sock:/var/run/docker.sock  # Leave it out unless the challenge takes containers.

volumes:
  cache:
