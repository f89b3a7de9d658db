"""The real services that `.ci/services start` announces in TEST_ variables."""

import itertools
import os
import uuid

VARIABLES = ("TEST_POSTGRES_URL", "TEST_REDIS_URL", "TEST_S3_URL")
# Each of the two test processes has every other database.
_redis_databases = itertools.count(int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]), 2)


def absent_services():
    return [name for name in VARIABLES if not os.environ.get(name)]


def production_environment():
    """Settings for a site with an empty database, queue and bucket of its own."""
    import psycopg
    import redis

    name = f"site{uuid.uuid4().hex[:12]}"
    with psycopg.connect(f"{os.environ['TEST_POSTGRES_URL']}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    broker = f"{os.environ['TEST_REDIS_URL']}/{next(_redis_databases) % 16}"
    with redis.Redis.from_url(broker) as client:
        client.flushdb()
    return {
        "DATAJOUST_DATABASE_URL": f"{os.environ['TEST_POSTGRES_URL']}/{name}",
        "DATAJOUST_REDIS_URL": broker,
        "DATAJOUST_S3_ENDPOINT_URL": os.environ["TEST_S3_URL"],
        "DATAJOUST_S3_BUCKET": name,
    }
