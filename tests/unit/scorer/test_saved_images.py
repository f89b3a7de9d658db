"""Saved images as each version of Docker lays them out, and logins to registries. None needs an engine."""

import hashlib
import io
import json
from contextlib import closing

import pytest

import datajoust
from datajoust.client.connection import Connection
from datajoust.data.text import Malformed
from datajoust.sandbox.images.entries import pinned
from datajoust.sandbox.images.layouts import Archive, Spool
from tests.support.gates import gated
from tests.support.images import members_of, saved_for_platforms, saved_image, tar_of

LAYERS = [tar_of({"a": b"first"}), tar_of({"a": b"second"})]


def saved_files(*architectures):
    images = {name: saved_image("true", layers=LAYERS, architecture=name) for name in architectures}
    return members_of(saved_for_platforms(images))


def added(files, document):
    digest = hashlib.sha256(content := json.dumps(document).encode()).hexdigest()
    files[f"blobs/sha256/{digest}"] = content
    return {"digest": f"sha256:{digest}"}


def read(files, architecture):
    with closing(Spool(2**30)) as spool:
        image = Archive([tar_of(files)], spool).image([architecture])
        return image.config.architecture, [b"".join(layer) for layer in image.layers[1:]]


def test_layers_that_docker_25_shuffles_in_its_index_are_read_in_order():
    files = saved_files("amd64")
    [listed] = json.loads(files["manifest.json"])
    config, *layers = ({"digest": f"sha256:{path[-64:]}"} for path in [listed["Config"], *listed["Layers"]])
    files["index.json"] = json.dumps({"manifests": [added(files, {"config": config, "layers": layers[::-1]})]}).encode()
    assert read(files, "amd64") == ("amd64", LAYERS)


@pytest.mark.parametrize(
    "mark",
    [
        {"platform": {"os": "unknown", "architecture": "unknown"}},
        {"annotations": {"io.containerd.manifest.subject": f"sha256:{'0' * 64}"}},
    ],
)
def test_a_note_on_how_an_image_was_built_is_no_image(mark):
    files = saved_files("arm64", "amd64")
    index = json.loads(files["index.json"])
    index["manifests"].append(added(files, {"config": added(files, {}), "layers": []}) | mark)
    files["index.json"] = json.dumps(index).encode()
    assert [read(files, name) for name in ("amd64", "arm64")] == [("amd64", LAYERS), ("arm64", LAYERS)]
    with pytest.raises(Malformed, match="is for linux/amd64, and must be for linux/s390x"):
        read(files, "s390x")


@pytest.mark.parametrize("answer", [(503, b""), (429, b""), (200, b"<html>"), (200, b"{}"), (200, b"[]")])
def test_a_token_server_that_fails_is_no_fault_of_the_image(answer):
    with gated(None, "Bearer", token_answer=answer) as gate, pytest.raises(datajoust.Refused, match="try again later"):
        pinned(f"{gate}/gated", [gate])


def test_a_login_may_be_a_whole_key_file_and_name_its_registry_by_address(cli, monkeypatch):
    calls, key = [], '{\n  "type": "service_account"\n}'
    monkeypatch.setenv("DATAJOUST_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("DATAJOUST_TOKEN", "token")
    monkeypatch.setattr(Connection, "call", lambda _, shape, *request, json=None: calls.append((*request, json)))
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{key}\n"))
    assert cli("registry-login", "pets", "registry.example.org/team", "--username", "_json_key").code == 0
    assert cli("registry-login", "pets", "https://registry.example.org", "--forget").code == 0
    path = "/challenges/pets/registry-logins/registry.example.org"
    assert calls == [("PUT", path, {"username": "_json_key", "password": key}), ("DELETE", path, None)]
