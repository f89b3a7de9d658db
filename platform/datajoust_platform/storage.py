"""The two file stores. In both, a file appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage

from datajoust_platform.backups.hold import HOLD, is_under_way

_UNFINISHED = "partial"


class LocalStore(FileSystemStorage):
    def __init__(self, location: Path) -> None:
        super().__init__(location, allow_overwrite=True)

    def _save(self, name: str, content: IO[bytes]) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            partial = Path(folder, _UNFINISHED)
            with partial.open("wb") as file:
                shutil.copyfileobj(content, file, 2**20)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        # Or a power failure could lose the name of a file that the database has already recorded.
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        return name

    def delete(self, name: str) -> None:
        if not name.startswith(f"{HOLD}/") and (path := Path(self.path(name))).is_file() and is_under_way():
            (held := Path(self.path(f"{HOLD}/{name}"))).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                path.replace(held)
        super().delete(name)

    def names(self, prefix: str = "") -> Iterator[str]:
        """Of every whole file in this folder and below it."""
        for folder, _, files in os.walk(self.path(prefix)):
            yield from (str(Path(folder, one).relative_to(self.location)) for one in files if one != _UNFINISHED)

    def probe(self) -> None:
        self.exists("healthz")


def s3_options(bucket: str, endpoint_url: str | None) -> dict[str, Any]:
    """Options for django-storages. Keys come from boto3's own variables."""
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config

    return {
        "bucket_name": bucket,
        "endpoint_url": endpoint_url,
        "max_memory_size": 8 * 2**20,  # Larger downloads go through a temporary file.
        # In the calling thread, so that memory holds one part at a time.
        "transfer_config": TransferConfig(multipart_threshold=16 * 2**20, use_threads=False),
        "client_config": Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard"},
            signature_version="s3v4",
            region_name=os.environ.get("AWS_REGION") or None,  # Of Amazon's SDKs, boto3 reads only AWS_DEFAULT_REGION.
            # Many stores refuse the checksums that boto3 adds unasked. Files are named by their hash in any case.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            s3={"addressing_style": "path" if endpoint_url else "auto"},
        ),
    }


def ensure_bucket(store: Any) -> None:
    from botocore.exceptions import ClientError

    client = store.connection.meta.client
    try:
        client.head_bucket(Bucket=store.bucket_name)
    except ClientError as error:
        if error.response["Error"]["Code"] not in ("404", "NoSuchBucket"):
            raise
        # Amazon wants every region named but its first. Other stores have names of their own, or none.
        is_named = not store.endpoint_url and (region := client.meta.region_name) not in ("us-east-1", "aws-global")
        place = {"CreateBucketConfiguration": {"LocationConstraint": region}} if is_named else {}
        client.create_bucket(Bucket=store.bucket_name, **place)
