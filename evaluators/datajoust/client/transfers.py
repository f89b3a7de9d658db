"""Uploads and downloads that resume, in bounded memory, and are verified by hash."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import httpx

from datajoust.client.connection import TIMEOUT, Connection, SiteUnreachable, finished, given
from datajoust.client.records import BuildInfo, UploadInfo
from datajoust.core.errors import Refused
from datajoust.data.files import file_sha256

Progress = Callable[[str, int, int], None]  # a name, the bytes done, and the bytes in all
_DAMAGED = "The download does not match its hash, and was discarded; try again."


def _store_client() -> httpx.Client:
    """Apart from the site's, so that the token never goes to the store, even one at the site's own address."""
    return httpx.Client(timeout=TIMEOUT)


def upload(connection: Connection, name: str, file: IO[bytes], sha256: str, size: int, progress: Progress) -> None:
    """Straight to the store where the site offers that and the store can be reached, else through the site."""
    address = f"/uploads/{sha256}"

    def part_at(offset: int) -> bytes:
        progress(name, offset, size)
        file.seek(offset)
        if len(part := file.read(length := min(state.part_size, size - offset))) < length:
            raise Refused(f"{name} changed while it was being sent.")
        return part

    def asked(*, direct: bool) -> UploadInfo:
        return connection.call(UploadInfo, "PUT", address, json={"size": size, "direct": direct})

    state = asked(direct=True)

    def send_to_store() -> None:
        nonlocal state
        before, failure = state.received, "it keeps no part"
        try:
            with _store_client() as store:
                for turn, link in enumerate(state.part_urls):
                    store.put(link, content=part_at(before + turn * state.part_size)).raise_for_status()
        except httpx.HTTPStatusError as error:  # Its text would quote the link.
            failure = f"status {error.response.status_code}"
        except httpx.TransportError as error:
            failure = str(error)
        if (state := asked(direct=True)).received == 0:
            state = asked(direct=False)
        elif state.received == before:
            raise SiteUnreachable(f"its file store: {failure}")

    while state.received < size:
        if state.part_urls:
            connection.persistently(send_to_store)
            continue
        part = part_at(state.received)
        query = {"offset": state.received, "part_sha256": hashlib.sha256(part).hexdigest()}
        kind = {"Content-Type": "application/octet-stream"}
        state = connection.call(UploadInfo, "PUT", f"{address}/parts", query, content=part, headers=kind)
    progress(name, size, size)


@contextmanager
def _opened(
    connection: Connection, path: str, params: dict[str, Any], sha256: str, start: int
) -> Iterator[httpx.Response]:
    """The file from `start`: by a signed link where the site gives one that works, else from the site."""
    resumed = {"Range": f"bytes={start}-"}
    for preference in ({"Prefer": "signed-link"}, {}):
        headers = resumed | {"If-Range": f'"{sha256}"'} | preference
        with connection.http.stream("GET", path, params=given(params), headers=headers) as response:
            if not (preference and response.status_code == 302 and response.has_redirect_location):
                connection.require_success(response)
                yield response
                return
        with _store_client() as store:
            request = store.build_request("GET", response.headers["Location"], headers=resumed)
            try:
                linked = store.send(request, stream=True)
            except httpx.TransportError:
                continue
            if linked.is_success:
                yield linked
                return


def download(
    connection: Connection, path: str, params: dict[str, Any], target: Path, sha256: str, size: int, progress: Progress
) -> None:
    download_rest(connection, path, params, target, sha256, size, progress)
    if file_sha256(target) != sha256:
        target.unlink()
        raise Refused(_DAMAGED)


def download_build(connection: Connection, path: str, params: dict[str, Any], folder: Path, progress: Progress) -> Path:
    """Wait until the site has built it. Its file here is named for its hash, so that a later call can go on with it."""
    what, build = path.rpartition("/")[2], finished(lambda: connection.get(BuildInfo, path, **params))
    if build.sha256 is None or build.size is None:
        raise Refused(f"The site could not build the {what}; the challenge's console says why.")
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{what}-{int(build.sha256, 16):064x}.partial"
    download(connection, f"{path}/file", params, partial, build.sha256, build.size, progress)
    return partial


def download_rest(
    connection: Connection, path: str, params: dict[str, Any], target: Path, sha256: str, size: int, progress: Progress
) -> None:
    """Whatever `target` already holds is taken as the file's beginning. The caller verifies the whole."""

    def fetch_more() -> None:
        start = target.stat().st_size
        with (
            _opened(connection, path, params, sha256, start) as response,
            target.open("ab" if response.status_code == 206 else "wb") as file,
        ):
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


def fetch(connection: Connection, path: str) -> bytes:
    """A small file that is made for each request, so that it can only be fetched whole. Its `ETag` is its hash."""
    response = connection.request("GET", path)
    if hashlib.sha256(response.content).hexdigest() not in response.headers.get("ETag", ""):
        raise Refused(_DAMAGED)
    return response.content
