"""Where a webhook may be aimed. The site can reach machines that its organizers cannot, and must not do so for them."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.encoding import iri_to_uri

from datajoust_challenges.base.rules import Invalid

_INTERNET_V6, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Python takes these for public: a range for protocols, in older versions, and the address of Azure's host.
_ALSO_PRIVATE = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
_MALFORMED = "Give the webhook's whole address, without spaces, such as https://example.org/hook."


class Private(Invalid):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"{host} is not on the public internet. The site's operator can allow it, with DATAJOUST_WEBHOOK_NETWORKS."
        )


class Target(NamedTuple):
    has_tls: bool
    host: str
    port: int
    path: str  # with its query


def is_allowed(text: str) -> bool:
    address = ip_address(text)
    if not isinstance(address, IPv4Address):  # Several kinds only stand for an IPv4 address.
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    if address.is_multicast or any(address in network for network in _ALSO_PRIVATE):
        return False
    return address.is_global and (address.version == 4 or address in _INTERNET_V6)


def target_of(url: str) -> Target:
    """It looks nothing up, so it refuses only a private address that is spelled out."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise Invalid(_MALFORMED) from None
    is_plain = re.fullmatch(r"[\w.:-]+", host) and url.isprintable() and " " not in url
    if parts.scheme not in ("http", "https") or not is_plain:
        raise Invalid(_MALFORMED)
    if parts.username is not None:
        raise Invalid("A webhook's address cannot hold a username or password. Its receiver can check the signature.")
    with suppress(ValueError):
        if not is_allowed("127.0.0.1" if host == "localhost" else host):
            raise Private(host)
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Target(parts.scheme == "https", host, port, iri_to_uri(path))


def connect(target: Target, seconds: float) -> socket.socket:
    """The name is looked up once, and the connection goes to the very address that was checked."""
    found = [str(one[4][0]) for one in socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)]
    if not (allowed := [address for address in found if is_allowed(address)]):
        raise Private(target.host)
    # One of each family, since the site may have only one.
    *others, last = sorted({ip_address(one).version: one for one in allowed}.values(), key=allowed.index)
    for address in others:
        with suppress(OSError):
            return socket.create_connection((address, target.port), seconds)
    return socket.create_connection((last, target.port), seconds)
