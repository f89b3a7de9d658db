"""Uploads and downloads that resume, in bounded memory, and are verified by hash."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import httpx

from datajoust.client.connection import Connection, given
from datajoust.client.records import UploadInfo
from datajoust.errors import Refused
from datajoust.folder.files import file_sha256

Progress = Callable[[str, int, int], None]  # a name, the bytes done, and the bytes in all
_DAMAGED = "The download does not match its hash, and was discarded; try again."


def quiet(name: str, done: int, total: int) -> None:
    pass


def upload(connection: Connection, name: str, file: IO[bytes], sha256: str, size: int, progress: Progress) -> None:
    state = connection.call(UploadInfo, "PUT", f"/uploads/{sha256}", json={"size": size})
    while state.received < size:
        progress(name, state.received, size)
        file.seek(state.received)
        if not (part := file.read(min(state.part_size, size - state.received))):
            raise Refused(f"{name} changed while it was being sent.")
        query = {"offset": state.received, "part_sha256": hashlib.sha256(part).hexdigest()}
        kind = {"Content-Type": "application/octet-stream"}
        state = connection.call(UploadInfo, "PUT", f"/uploads/{sha256}/parts", query, content=part, headers=kind)
    progress(name, size, size)


def download(
    connection: Connection, path: str, params: dict[str, Any], target: Path, sha256: str, size: int, progress: Progress
) -> None:
    """Whatever `target` already holds is taken as the file's beginning."""

    def fetch_more() -> None:
        start = target.stat().st_size
        headers = {"Range": f"bytes={start}-", "If-Range": f'"{sha256}"'}
        with connection.http.stream("GET", path, params=given(params), headers=headers) as response:
            connection.require_success(response)
            with target.open("ab" if response.status_code == 206 else "wb") as file:
                try:
                    for chunk in response.iter_bytes():
                        file.write(chunk)
                        progress(path.rpartition("/")[0].rpartition("/")[2], file.tell(), size)
                except httpx.TransportError:
                    if file.tell() <= start:  # A break after some progress does not count against the retries.
                        raise

    target.touch()
    while (held := target.stat().st_size) < size:
        connection.persistently(fetch_more)
        if target.stat().st_size <= held:
            break
    if file_sha256(target) != sha256:
        target.unlink()
        raise Refused(_DAMAGED)


def fetch(connection: Connection, path: str) -> bytes:
    """A small file that is made for each request, so that it can only be fetched whole. Its `ETag` is its hash."""
    response = connection.persistently(lambda: connection.answer("GET", path))
    if hashlib.sha256(response.content).hexdigest() not in response.headers.get("ETag", ""):
        raise Refused(_DAMAGED)
    return response.content
