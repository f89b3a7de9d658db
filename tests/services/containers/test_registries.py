"""Images that are named by a reference."""

import io

import pytest

import datajoust
from datajoust.sandbox.images.entries import Entry, pinned
from datajoust.sandbox.images.registries import HUB, Reference
from datajoust.sandbox.spec import Login
from datajoust.scoring.containers.runner import Host, evaluate_entry
from tests.support.gates import gated
from tests.support.images import HONEST, closed_selection, converted, saved_image

ADA = Login("ada", "her-token")


@pytest.fixture
def track(tmp_path):
    return datajoust.load(closed_selection(tmp_path / "pets")).track()


def scored(track, reference, login=None):
    entry = Entry("reference", "image", io.BytesIO(str(reference).encode()), login=login)
    return evaluate_entry(track, entry, ["dev"], Host())["dev"].score


def test_a_reference_is_pinned_so_that_moving_its_tag_changes_nothing(engine, registry, track):
    name = f"{registry}/team/pinned:1"
    converted(saved_image(HONEST), f"docker://{name}")
    reference = pinned(name, [f"{registry}/team"])
    converted(saved_image("exit 1"), f"docker://{name}")
    assert pinned(name, [registry]) != reference == pinned(str(reference), [registry])
    assert scored(track, reference) > 0
    for text, allowed, cause in [
        (name, [], "from no registry"),
        (name, [f"{registry}/tea"], "only from"),
        (f"{name}0", [registry], "does not exist"),
        ("team/pinned", [registry], "only from"),
        (f"{registry}/team/../other", [f"{registry}/team"], "not the name of an image"),
    ]:
        with pytest.raises(datajoust.Rejected, match=cause):
            pinned(text, allowed)


def test_a_registry_that_wants_an_anonymous_token_is_given_one(registry):
    converted(saved_image(HONEST), f"docker://{registry}/gated")
    with gated(registry, "Bearer") as gate:
        assert pinned(f"{gate}/gated", [gate]).version == pinned(f"{registry}/gated", [registry]).version
    with pytest.raises(datajoust.Refused, match="does not answer"):
        pinned(f"{gate}/gated", [gate])


@pytest.mark.parametrize("scheme", ["Bearer", "Basic"])
def test_a_private_image_needs_the_login_of_its_own_registry(engine, registry, track, scheme):
    converted(saved_image(HONEST), f"docker://{registry}/private")
    with gated(registry, scheme, ADA) as gate:
        assert scored(track, pinned(f"{gate}/private", [gate], {gate: ADA}), ADA) > 0
        with pytest.raises(datajoust.Rejected, match="needs your login"):
            pinned(f"{gate}/private", [gate], {registry: ADA})
        with pytest.raises(datajoust.Rejected, match="your login cannot read it"):
            pinned(f"{gate}/private", [gate], {gate: Login("ada", "expired")})


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("python", f"{HUB}/library/python:latest"),
        ("team/method:1.2", f"{HUB}/team/method:1.2"),
        (f"{HUB}/python:3", f"{HUB}/library/python:3"),
        (f"index.{HUB}/team/method", f"{HUB}/team/method:latest"),
        ("localhost/method", "localhost/method:latest"),
        ("Host.example:5000/method", "host.example:5000/method:latest"),
    ],
)
def test_a_name_means_what_it_means_to_docker(text, meant):
    assert str(reference := Reference.parse(text)) == meant
    assert Reference.parse(meant) == reference


def test_the_hub_is_asked_at_the_host_of_its_api_and_allowed_by_any_of_its_names():
    assert (reference := Reference.parse("team/method")).url == f"https://registry-1.{HUB}/v2/team/method/"
    assert [reference.require_among([name]) for name in (HUB, f"registry-1.{HUB}/team")] == [None, None]
