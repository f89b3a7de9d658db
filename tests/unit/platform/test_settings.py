import os
import re
import runpy
import subprocess
import sys

import pytest
import yaml
from django.core.exceptions import ImproperlyConfigured

from datajoust_platform import checks
from tests.support import ROOT

pytestmark = pytest.mark.any_database
SOURCE = ROOT / "platform/datajoust_platform/settings.py"
NAMES = {"HOME", *re.findall(r'env\.\w+\(\s*"([A-Z0-9_]+)"', SOURCE.read_text())}


def test_compose_passes_on_every_setting():
    passed = yaml.safe_load((ROOT / "compose.yaml").read_text())["x-datajoust"]["environment"]
    assert NAMES - {name.removeprefix("DATAJOUST_") for name in passed} == {"HOME", "DEBUG", "NICENESS"}


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("SITE_URL", "https://", "with a host"),
        ("SITE_URL", "https://example.org:http", "port"),
        ("DATABASE_URL", "postgres://me:hunter2/x@host/name", "%-encoded"),
        ("REDIS_URL", "redis://:hunter2#x@host", "%-encoded"),
        ("S3_PUBLIC_URL", "store.example.org", "starts with http"),
        ("CACHE_MB", "20GB", "whole number"),
        ("HSTS_SECONDS", "-1", "0 or more"),
        ("NICENESS", "low", "whole number"),
        ("LOG_FORMAT", "xml", "TEXT, JSON"),
    ],
)
def test_a_wrong_value_is_refused_with_a_hint_and_never_quoted(monkeypatch, name, value, hint):
    monkeypatch.setenv(f"DATAJOUST_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=f"^DATAJOUST_{name} must be .*{hint}") as refusal:
        runpy.run_path(SOURCE)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("address", "password", "host"),
    [("me:a#b@host", "a#b", "host"), ("me:a[b@host", "a[b", "host"), ("me:a@one:5432,two:5432", "a", "one,two")],
)
def test_a_database_address_need_not_be_a_strict_url(monkeypatch, address, password, host):
    monkeypatch.setenv("DATAJOUST_DATABASE_URL", f"postgres://{address}/name")
    database = runpy.run_path(SOURCE)["DATABASES"]["default"]
    assert (database["PASSWORD"], database["HOST"]) == (password, host)


def test_a_likely_mistake_gets_a_hint(monkeypatch):
    assert checks.doubtful_settings() == []
    for name in ("DATABSE_URL", "OIDC_SECRET", "METRICS_TOKEN", "TOKEN", "SOMETHING_OF_A_PLUGIN"):
        monkeypatch.setenv(f"DATAJOUST_{name}", "x")
    assert [one.hint for one in checks.doubtful_settings()] == [
        "Did you mean DATAJOUST_DATABASE_URL?",
        "Set DATAJOUST_OIDC_URL too.",
        "`openssl rand -hex 32` makes a good one.",
    ]


def test_the_deployment_check_is_clean_with_an_https_address():
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--settings", "datajoust_platform.settings"]
    output = subprocess.check_output(command, env=os.environ | {"DATAJOUST_SITE_URL": "https://joust.example"})
    assert output == b"System check identified no issues (2 silenced).\n"


@pytest.mark.parametrize(("value", "extended"), [("", False), ("true", True)])
def test_hsts_binds_other_hosts_only_when_asked(monkeypatch, value, extended):
    monkeypatch.setenv("DATAJOUST_SITE_URL", "https://joust.example")
    monkeypatch.setenv("DATAJOUST_HSTS_SUBDOMAINS", value)
    found = runpy.run_path(SOURCE)
    assert (found["SECURE_HSTS_INCLUDE_SUBDOMAINS"], found["SECURE_HSTS_PRELOAD"]) == (extended, extended)
