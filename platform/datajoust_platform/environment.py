"""The DATAJOUST_ variables. A wrong value is refused by name, and never quoted: it may hold a password."""

import os
import re
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from pydantic import Field, TypeAdapter, ValidationError

from datajoust.generators import Generator, configured

asked = {"HOME"}  # the names that the settings have read


def text(name: str) -> str:
    asked.add(name)
    return os.environ.get(f"DATAJOUST_{name}", "").strip()


def wrong(name: str, expected: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"DATAJOUST_{name} must be {expected}.")


def _parsed(name: str, shape: Any, default: object, expected: str) -> Any:
    try:
        return TypeAdapter(shape).validate_python(text(name) or default)
    except ValidationError:
        raise wrong(name, expected) from None


def flag(name: str) -> bool:
    return bool(_parsed(name, bool, False, "true or false"))


def count(name: str, default: int, least: int = 1) -> int:
    return int(_parsed(name, Annotated[int, Field(ge=least)], default, f"a whole number, {least} or more"))


def names(name: str) -> list[str]:
    return re.findall(r"[^\s,]+", text(name))


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(one) for one in names(name)]
    except ValueError:
        raise wrong(name, "IP addresses or networks, such as 10.1.0.0/16,127.0.0.1") from None


def pairs(name: str, shape: Any, example: str, defaults: dict[str, Any]) -> Any:
    given = {
        key.strip(): value.strip()
        for key, _, value in (part.partition("=") for part in text(name).split(",") if part.strip())
    }
    try:
        return TypeAdapter(shape).validate_python(defaults | given)
    except ValidationError as error:
        raise wrong(name, f"names with numbers, such as {example}; see {error.errors()[0]['loc'][0]}") from None


def generators(name: str) -> dict[str, Generator]:
    example = 'JSON such as {"chat": {"kind": "transformers", "model": "NAME"}}'
    try:
        entries = TypeAdapter(
            dict[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,49}$")], dict[str, Any]]
        ).validate_json(text(name) or "{}")
    except ValidationError:
        raise wrong(name, f"{example}, with names in lower case") from None
    found = {}
    for key, entry in entries.items():
        try:
            found[key] = configured(entry)
        except ValidationError as error:
            first = error.errors()[0]
            raise wrong(name, f"{example}; in {key}, {first['loc'][0]}: {first['msg'].lower()}") from None
        except ValueError as error:
            raise wrong(name, f"{example}; in {key}, {str(error).rstrip('.')}") from None
    return found


def choice(name: str, default: str, *others: str) -> str:
    if (value := text(name).upper() or default) not in (default, *others):
        raise wrong(name, f"one of {', '.join((default, *others))}")
    return value


def url(name: str, *schemes: str, parse: Callable[[str], object] = lambda address: urlsplit(address).port) -> str:
    starts = tuple(f"{scheme}://" for scheme in schemes)
    if text(name) and not text(name).startswith(starts):
        raise wrong(name, f"an address that starts with {' or '.join(starts)}")
    try:
        if text(name):
            parse(text(name))
    except ValueError:
        raise wrong(name, "an address with a port below 65536, and with any / ? # in a password %-encoded") from None
    return text(name)


def web_address(name: str) -> str:
    if (value := url(name, "http", "https")) and not urlsplit(value).hostname:
        raise wrong(name, "an address with a host, such as https://example.org")
    return value.rstrip("/")


def required(name: str, because_of: str) -> str:
    if not text(name):
        raise wrong(name, f"set, because DATAJOUST_{because_of} is")
    return text(name)
