"""Stored files, named by the hash of their content, on local disk or in S3."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO, Any, TypedDict

from django.conf import settings
from django.core.files.base import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, StreamingHttpResponse
from django.utils.http import content_disposition_header

from datajoust.data.file_cache import FileCache


class Blob(TypedDict):
    sha256: str
    size: int


store: Any = default_storage  # a `LocalStore` or an `S3Store`
KEPT = "blobs"  # the store's folder for what is never deleted
DOWNLOAD_LINK_SECONDS = 300
_SENT_UNASKED = 2**18  # Asking S3 whether it has a smaller file takes as long as sending it.


def key_of(sha256: str, folder: str = KEPT) -> str:
    return f"{folder}/{sha256[:2]}/{sha256}"


def measured(file: IO[bytes]) -> Blob:
    """It leaves the file at its start."""
    digest, size = hashlib.sha256(), 0
    for chunk in File(file).chunks(2**20):
        digest.update(chunk)
        size += len(chunk)
    file.seek(0)
    return {"sha256": digest.hexdigest(), "size": size}


def store_bytes(content: bytes) -> Blob:
    with io.BytesIO(content) as file:
        return store_stream(file)


def store_file(path: Path) -> Blob:
    with path.open("rb") as file:
        return store_stream(file)


def store_stream(file: IO[bytes], folder: str = KEPT) -> Blob:
    blob = measured(file)
    store_measured(file, blob["sha256"], folder)
    return blob


def store_measured(file: IO[bytes], sha256: str, folder: str = KEPT) -> None:
    key = key_of(sha256, folder)
    is_quicker_to_send = bool(settings.S3_BUCKET) and file.seek(0, io.SEEK_END) < _SENT_UNASKED
    if is_quicker_to_send or not store.exists(key):
        file.seek(0)
        store.save(key, File(file))


def remove(sha256: str, folder: str) -> None:
    store.delete(key_of(sha256, folder))


def open_blob(sha256: str, folder: str = KEPT) -> IO[bytes]:
    return default_storage.open(key_of(sha256, folder))


def read_blob(sha256: str, folder: str = KEPT) -> bytes:
    content = b"".join(chunks(key_of(sha256, folder)))
    if hashlib.sha256(content).hexdigest() != sha256:
        raise OSError(f"The stored file {sha256} is damaged.")
    return content


def local_path(sha256: str) -> Path:
    """A file on this machine to memory-map. From S3 it is fetched once, however many processes ask."""
    key = key_of(sha256)
    if isinstance(store, FileSystemStorage):
        return Path(store.path(key))
    cache = FileCache(settings.CACHE_FOLDER, settings.CACHE_MB)
    return cache.copy_of(sha256, lambda: (size := store.size(key), partial(_append_rest, key, size)))


def _append_rest(key: str, size: int, copy: Path) -> None:
    with copy.open("ab") as file:
        if file.tell() < size:
            file.writelines(chunks(key, file.tell()))


def chunks(key: str, start: int = 0) -> Iterator[bytes]:
    """Any file of the store, a megabyte at a time."""
    if isinstance(store, FileSystemStorage):
        with store.open(key) as file:
            file.seek(start)
            yield from iter(partial(file.read, 2**20), b"")
    else:  # Opening it would fetch all of it first.
        with closing(store.body(key, start)) as body:
            yield from body.iter_chunks(2**20)


def _follows_links(request: HttpRequest) -> bool:
    """A browser does. A program says so, since older ones take a redirect for an error."""
    is_program = request.resolver_match is not None and request.resolver_match.namespace == "api"
    return bool(settings.S3_PUBLIC_URL) and (not is_program or "signed-link" in request.headers.get("Prefer", ""))


def size_of(sha256: str, folder: str = KEPT) -> int:
    return int(store.size(key_of(sha256, folder)))


def download(
    request: HttpRequest, sha256: str, name: str, folder: str = KEPT, *, may_link: bool = True
) -> HttpResponseBase:
    """Always an attachment of no particular type, so that a browser never runs what a user uploaded."""
    size, tag = store.size(key := key_of(sha256, folder)), f'"{sha256}"'
    is_same_file, attachment = request.headers.get("If-Range", tag) == tag, content_disposition_header(True, name)
    if may_link and _follows_links(request) and is_same_file:
        inert = {"ResponseContentDisposition": attachment, "ResponseContentType": "application/octet-stream"}
        link = store.signed("get_object", key, DOWNLOAD_LINK_SECONDS, **inert)
        return HttpResponseRedirect(link, headers={"Cache-Control": "no-store"})
    resumed = re.fullmatch(r"bytes=([0-9]{1,18})-", request.headers.get("Range", ""))
    start = int(resumed[1]) if resumed and is_same_file else 0
    if start and start >= size:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    headers = {"Content-Disposition": attachment, "Content-Length": size - start, "Accept-Ranges": "bytes", "ETag": tag}
    if start:
        headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
    return StreamingHttpResponse(chunks(key, start), "application/octet-stream", 206 if start else 200, headers=headers)
