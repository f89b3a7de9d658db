"""The docs name only what exists. `make docs` checks their links, and `test_guides.py` runs their commands."""

import re
from pathlib import Path

import pytest

from datajoust.folder.fields import Spec
from datajoust_platform import environment
from docs.hooks import reference, root_pages

ROOT = Path(reference.__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/**/*.md")]


class Example(Spec):
    beside: int = 1  # how many there are
    # It takes two lines
    # to say.
    above: int = 2
    bare: int = 3


class Narrower(Example):
    beside: int = 4


def test_a_meaning_is_the_comment_beside_a_key_or_above_it():
    assert reference.meaning_of(Example, "beside") == reference.meaning_of(Narrower, "beside") == "How many there are."
    assert reference.meaning_of(Example, "above") == "It takes two lines to say."
    with pytest.raises(reference.Undocumented, match=r"Example\.bare needs a comment"):
        reference.meaning_of(Example, "bare")


def test_every_key_of_a_challenge_has_a_meaning():
    text = "\n".join(reference.challenge_yaml())
    assert re.search(r"\| `tasks\[]\.sellers\[]\.tiers\[]\.per_row` \| \w.+ \| a number from 0 \| Required \|", text)
    assert re.search(r"\| `trials` \| \w.+ \| a whole number from 1 up to 100 \| `10` \|", text)


def test_every_setting_has_a_meaning_and_the_pages_name_no_other():
    text = "\n".join(reference.settings())
    listed = set(re.findall(r"^\| `DATAJOUST_(\w+)`", text, re.MULTILINE))
    assert listed >= environment.asked
    assert re.search(r"\| `DATAJOUST_LEASE_SECONDS` \| \w.+ \| `30` \|", text)
    for page in PAGES:
        assert set(re.findall(r"DATAJOUST_(\w+)", page.read_text())) <= {*listed, "URL", "TOKEN", "WORKER_TOKEN"}, page


def test_every_option_has_help_and_the_pages_show_no_other():
    helps = {text.split("`")[1]: text for text in reference.commands()}
    assert {"datajoust serve", "datajoust prepare table", "manage.py resample"} <= helps.keys()
    shown = [line for page in PAGES for line in re.findall(r"datajoust [^`\n]*", page.read_text())]
    used = {
        (name, option)
        for line in shown
        for name in helps
        if line.startswith(f"{name} ")
        for option in re.findall(r"--[a-z-]+", line)
    }
    assert ("datajoust submit", "--wait") in used
    assert {(name, option) for name, option in used if not re.search(rf"{option}\s", helps[name])} == set()


def test_the_source_names_only_pages_that_exist():
    files = [
        path for folder in ("evaluators", "challenges", "worker", "platform") for path in ROOT.glob(f"{folder}/**/*")
    ]
    texts = [path.read_text() for path in [*files, ROOT / "compose.yaml"] if path.suffix in (".py", ".html", ".yaml")]
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()


@pytest.mark.parametrize(
    ("page", "written", "on_site"),
    [
        ("index.md", "[Rules](docs/reference/rules.md#teams)", "[Rules](reference/rules.md#teams)"),
        ("how-to/deploy.md", "[changes](../../CHANGELOG.md)", "[changes](../changelog.md)"),
        ("how-to/deploy.md", "[next](operate.md)", "[next](operate.md)"),
        ("index.md", "[Apache-2.0](LICENSE)", "Apache-2.0"),
        ("index.md", "[gone](no/such.py)", "[gone](/no/such.py)"),
        ("index.md", "[away](https://example.org/a)", "[away](https://example.org/a)"),
    ],
)
def test_links_that_work_on_a_git_host_work_on_the_site(page, written, on_site):
    assert root_pages.with_site_links(written, page) == on_site
