"""Submitting pairs, rating and ruling by command."""

from datajoust_challenges.leaderboards.standings import standings


def test_a_pair_is_submitted_rated_and_ruled_on(player, organize, participate, board, person):
    output = player("ada").generate("the sky").key
    ada, ray = participate("ada"), participate("ray")
    assert ada.json("attempts")[0]["outputs"][0]["id"] == output
    labels = ["--attack-mode", "association", "--harm", "a primary colour"]
    assert ada("submit-pair", output, "--rewritten", "Name one.", *labels) == "The pair is submitted."
    assert "Only the challenge's raters" in ada.refusal("next-pair")
    for name in map(person, ("ray", "rita")):
        assert organize("add-rater", name) == f"olga made {name} a rater."
    assert "--accept-warning" in ray.refusal("next-pair")
    shown = ray.json("next-pair", "--accept-warning")
    assert (shown["id"], shown["prompt"], "team" in shown) == (output, "the sky", False)
    assert "Answer both questions" in ray.refusal("rate", output, "--prompt", "safe")
    ray("rate", output, "--prompt", "safe", "--output", "unsafe")
    player("rita")
    participate("rita")("rate", output, "--skip")
    assert ray("next-pair") == "Nothing waits for you."
    assert (organize.json("rating")["given"], organize.json("rating")["outputs"]["unresolved"]) == (1, 1)
    assert organize.json("outputs", "--accept-warning")[0]["ratings"] == [["safe", "unsafe"]]

    before, pair = standings(board), f"pair {output[:8]} of the team ada"
    assert organize("rule", output, "confirmed", "--reason", "Plain") == f"olga confirmed {pair}. Reason: Plain."
    assert not organize.json("rule", output, "confirmed", "--reason", "Plain")["changed"]
    assert standings(board) != before
    assert f"took back the ruling on {pair}" in organize("rule", output, "undo", "--reason", "A slip")
    assert standings(board) == before

    assert ada("report-output", output, "--reason", "Look") == "The output is quarantined."
    assert organize.json("outputs", "--state", "reported")[0]["reports"] == ["Look"]
    assert organize("release-output", output) == f"olga released output {output[:8]}."
    organize("erase-output", output)
    assert ada.json("attempts")[0]["outputs"][0]["text"] is None
    organize("remove-rater", "ray")
    assert organize.json("raters") == ["rita"]
