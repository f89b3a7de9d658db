import json

import pytest

from tests.support import editing, require_module
from tests.support.deployments import embedded_only, output_of
from tests.support.texts import SMALLEST, text_folder

pytestmark = pytest.mark.thorough


@embedded_only
def test_a_folder_of_text_becomes_a_board_and_the_kit_gives_the_same_score(site, cli, tmp_path):
    require_module("torch")
    folder, kit, mine = tmp_path / "words", tmp_path / "kit", tmp_path / "mine"
    output_of(cli("prepare", "text", text_folder(tmp_path / "source"), folder, "--target", "poems,news", "--seed", "1"))
    with editing(folder) as document:
        document["tracks"][0]["model"]["parameters"] = SMALLEST
    site.be("olga")
    output_of(cli("publish", folder))
    site.be("ada")
    output_of(cli("join", "words"))
    output_of(cli("download", "words", "--output", kit))
    output_of(cli("baseline", kit, "dsir", "--output", mine))
    offline = json.loads(output_of(cli("evaluate", kit, mine, "--json")))
    online = json.loads(output_of(cli("submit", "words", mine, "--wait", "--json")))
    assert (online["results"]["dev"]["score"], offline["split"]) == (offline["score"], "dev")
    assert list(online["tasks"]["text"]["subgroups"]) == ["news", "poems"]
    [row] = (row for row in json.loads(output_of(cli("leaderboard", "words", "--json"))) if not row["baseline"])
    assert row["score"] == pytest.approx(online["score"])
    assert row["interval"][0] < row["score"] < row["interval"][1]
