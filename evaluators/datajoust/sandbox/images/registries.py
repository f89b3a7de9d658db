"""Images in a registry, read over its HTTP API.

The engine's own pull is not used: it has no limit on size, and the site pins a reference without having an engine.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Self
from urllib.request import parse_http_list, parse_keqv_list

import httpx

from datajoust.core.errors import Refused, listed, quoted
from datajoust.data.text import Malformed
from datajoust.sandbox.images.layouts import Image, Span, Spool, damaged, image_in
from datajoust.sandbox.spec import Login
from datajoust.sandbox.streams import CHUNK

HUB = "docker.io"  # the registry of a name that has no host
_HUB_API = f"registry-1.{HUB}"
_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*+"
_REFERENCE = re.compile(
    rf"(?:(?P<host>localhost|[A-Za-z0-9-]*[.][A-Za-z0-9.-]+(?::\d{{1,5}})?|[A-Za-z0-9-]+:\d{{1,5}})/)?"
    rf"(?P<repository>{_PART}(?:/{_PART})*)"
    r"(?::(?P<tag>\w[\w.-]{0,127}))?(?:@(?P<digest>sha256:[0-9a-f]{64}))?",
    re.ASCII,
)
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)


def registry_name(text: str) -> str:
    """A host, with any path after it. Docker Hub has three names."""
    host, slash, path = text.strip().lower().rstrip("/").partition("/")
    return (HUB if host in (_HUB_API, f"index.{HUB}") else host) + slash + path


def _scheme(host: str) -> str:
    """As Docker does, only a registry on this machine is spoken to without TLS."""
    return "http" if host.partition(":")[0] in ("localhost", "127.0.0.1") else "https"


@dataclass(frozen=True)
class Reference:
    host: str
    repository: str
    version: str  # a tag, or a digest

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := len(text) < 500 and _REFERENCE.fullmatch(text.strip())):
            message = f"{quoted(text)} is not the name of an image, such as registry.example.org/team/method:1"
            raise Malformed("bad-reference", message)
        host, repository = registry_name(found["host"] or HUB), found["repository"]
        is_official = host == HUB and "/" not in repository
        version = found["digest"] or found["tag"] or "latest"
        return cls(host, f"library/{repository}" if is_official else repository, version)

    @property
    def url(self) -> str:
        return f"{_scheme(self.host)}://{_HUB_API if self.host == HUB else self.host}/v2/{self.repository}/"

    def __str__(self) -> str:
        return f"{self.host}/{self.repository}{'@' if self.version.startswith('sha256:') else ':'}{self.version}"

    def require_among(self, allowed: Sequence[str]) -> None:
        """Each of `allowed` is a host, or a host and the start of a path."""
        if not any(f"{self.host}/{self.repository}/".startswith(f"{registry_name(one)}/") for one in allowed):
            taken = f"only from {listed(allowed)}" if allowed else "from no registry"
            message = f"this site takes images {taken}, and this is {self}; send a saved image instead"
            raise Malformed("registry-not-allowed", message)


class Registry:
    """One repository. Without a login, it is read as an anonymous visitor."""

    def __init__(self, reference: Reference, spool: Spool, login: Login | None = None) -> None:
        self._reference, self._spool = reference, spool
        self._password = httpx.BasicAuth(login.username, login.password) if login else None
        self._http = httpx.Client(
            base_url=reference.url,
            headers={"Accept": ", ".join(_MANIFEST_TYPES), "Accept-Encoding": "identity"},
            follow_redirects=True,
            timeout=20,
        )

    def close(self) -> None:
        self._http.close()

    def pinned(self) -> Reference:
        digest = hashlib.sha256(self._fetch("manifests", self._reference.version).document()).hexdigest()
        return replace(self._reference, version=f"sha256:{digest}")

    def image(self, architectures: Sequence[str]) -> Image:
        manifest_at = partial(self._fetch, "manifests")
        return image_in(manifest_at(self._reference.version), architectures, manifest_at, partial(self._fetch, "blobs"))

    def _fetch(self, kind: str, version: str) -> Span:
        try:
            with self._opened(f"{kind}/{version}") as response:
                if response.status_code in (401, 403, 404):
                    otherwise = "your login cannot read it" if self._password else "is private and needs your login"
                    raise Malformed("no-such-image", f"{self._reference} does not exist, or {otherwise}")
                span = self._spool.add(response.raise_for_status().iter_raw(CHUNK))
        except httpx.HTTPError as error:
            raise Refused(f"The registry {self._reference.host} does not answer; try again later.") from error
        hasher = hashlib.sha256()
        for chunk in span:
            hasher.update(chunk)
        if version.startswith("sha256:") and version != f"sha256:{hasher.hexdigest()}":
            raise damaged("the registry sent other bytes than were asked for")
        return span

    @contextmanager
    def _opened(self, path: str) -> Iterator[httpx.Response]:
        with self._http.stream("GET", path) as response:
            if response.status_code != 401 or response.history:
                yield response
                return
        scheme, _, terms = response.headers.get("WWW-Authenticate", "").partition(" ")
        if scheme.lower() == "bearer":
            try:
                self._take_token(parse_keqv_list(parse_http_list(terms)))
            except (LookupError, ValueError, AttributeError, httpx.InvalidURL):
                raise Refused(f"The registry {self._reference.host} gives no token; try again later.") from None
        elif self._password:
            self._http.auth = self._password
        with self._http.stream("GET", path) as response:
            yield response

    def _take_token(self, query: dict[str, str]) -> None:
        """Most registries want one even from an anonymous visitor, and say where to get it."""
        self._http.headers.pop("Authorization", None)
        realm = httpx.URL(query.pop("realm"))
        is_safe = realm.scheme == "https" or _scheme(realm.host) == self._http.base_url.scheme == "http"
        answer = self._http.get(realm, params=query, auth=self._password if is_safe else None)
        if answer.is_server_error or answer.status_code == 429:  # That says nothing of the image or of the login.
            answer.raise_for_status()
        if answer.is_success:
            token = answer.json().get("token") or answer.json()["access_token"]
            self._http.headers["Authorization"] = f"Bearer {token}"
