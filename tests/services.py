"""The real services that `.ci/services start` announces in TEST_ variables."""

import os
import uuid

VARIABLES = ("TEST_POSTGRES_URL", "TEST_REDIS_URL", "TEST_S3_URL")


def absent_services():
    return [name for name in VARIABLES if not os.environ.get(name)]


def production_environment(like=None):
    """Settings for a site with a database, queue and bucket of its own. The database is empty, or `like`'s copy."""
    import psycopg
    import redis

    name = f"site{uuid.uuid4().hex[:12]}"
    with psycopg.connect(f"{os.environ['TEST_POSTGRES_URL']}/postgres", autocommit=True) as connection:
        template = like["DATAJOUST_DATABASE_URL"].rpartition("/")[2] if like else "template1"
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    with redis.Redis.from_url(os.environ["TEST_REDIS_URL"]) as client:  # The first database deals out the others.
        others = int(client.config_get("databases")["databases"]) - 1
        broker = f"{os.environ['TEST_REDIS_URL']}/{1 + client.incr('sites') % others}"
    with redis.Redis.from_url(broker) as client:
        client.flushdb()
    return {
        "DATAJOUST_DATABASE_URL": f"{os.environ['TEST_POSTGRES_URL']}/{name}",
        "DATAJOUST_REDIS_URL": broker,
        "DATAJOUST_S3_ENDPOINT_URL": os.environ["TEST_S3_URL"],
        "DATAJOUST_S3_BUCKET": name,
    }
