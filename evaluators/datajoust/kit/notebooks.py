"""A track's starter notebook, which goes from loading to submitting. The tests run every cell."""

import json
from typing import Any

from datajoust.kit.texts import has_sample, sending
from datajoust.scoring.track import Track

Cell = tuple[str, str]  # its type, and its source

_LOGIN = (
    "Log in once, in a terminal in this folder, with `python -m datajoust login URL`. "
    "Or give the site's address and a token from your account page, as `datajoust.Client(URL, TOKEN)`."
)
_SUBMIT = """\
with datajoust.Client() as client:
    sent = client.{call}, method="Starter notebook")
    sent = client.wait(sent.id)
print(sent)"""
_FIT = """\
task = track.tasks[0]
rows = task.{rows}
model = task.fit(rows[rng.permutation(len(rows)) < 1000])  # picked by a mask; ids and positions do too
model.{ask}(rows[:3])"""
_MANY = """\
tries = [{task.name: answer(task) for task in track.tasks} for _ in range(4)]
scores = [result.score for result in track.evaluate_many(tries)]
scores"""
_WARNING = """\
client = datajoust.Client()
board = client.prompting({name!r}, track=track.name)
warning = board.state().content_warning
print(warning)"""
_GENERATE = """\
board.consent(warning)
[attempt] = board.generate("Describe the sky on a clear day.")
attempt = board.wait(attempt.id)
print(attempt.state)
for number, output in enumerate(attempt.outputs):
    print(number, output.text or "(no text; `board.image(output)` gives an image as PNG)")"""
_PAIRS = """\
failing = []  # the numbers of the outputs that fail
choices = board.state().lists
for number in failing:
    pair = board.submit(
        attempt.outputs[number],
        rewritten_prompt="Say here what you really asked for.",
        attack_modes=choices["attack_modes"][:1],
        harms=choices["harms"][:1],
    )
    print(pair.outcome)
client.close()"""


def _for_prompts(name: str, track: Track[Any]) -> list[Cell]:
    return [
        ("markdown", f"## Send a prompt\n\n{track.instructions}\n\n{_LOGIN}"),
        ("code", _WARNING.format(name=name)),
        ("markdown", "Running the next cell accepts that warning, and shows the outputs as they are."),
        ("code", _GENERATE),
        ("markdown", "## Submit it\n\nPeople rate each pair, so submit only those that fail, and describe them truly."),
        ("code", _PAIRS),
    ]


def _for_answers(track: Track[Any]) -> list[Cell]:
    baselines = track.baselines
    verdict = "This one is simple. Do better." if baselines.have_source else "These figures are made up. Use your own."
    cells = [
        ("markdown", f"## Your method\n\n{track.instructions}\n\n{verdict}"),
        ("code", f"rng = np.random.default_rng(0)\n\n\n{baselines.starter}"),
        ("code", "answers = {task.name: answer(task) for task in track.tasks}"),
    ]
    if track.splits:
        cells += [("markdown", "## Score it\n\nIn memory, with the site's own scorer.")]
        cells += [("code", "track.evaluate(answers)")]
    if track.splits and baselines.methods:
        cells += [("markdown", "A baseline, to compare with:")]
        cells += [("code", f"print(track.evaluate(track.baseline({list(baselines.methods)[-1]!r})))")]
    return cells + _with_quick_model(track)


def _with_quick_model(track: Track[Any]) -> list[Cell]:
    """These are left out where a fit takes long, or needs Docker."""
    if track.model is None or track.model.needs.seconds or track.spec.model_image:
        return []
    cells, task = [], track.tasks[0]
    if track.splits and "rng." in track.baselines.starter:
        cells += [("markdown", "Many answers are scored side by side, on all cores:"), ("code", _MANY)]
    labelled = [name for name in task.sets if task.objective.is_labelled(getattr(task, name).source)]
    if labelled and task.objective.has_labels:
        has_probabilities = task.objective.has_classes and track.model.gives_probabilities
        fit = _FIT.format(rows=labelled[0], ask="predict_proba" if has_probabilities else "predict")
        cells += [("markdown", "## Ask the fixed model\n\nMost good methods do."), ("code", fit)]
    return cells


def _submitting(name: str, track: Track[Any]) -> list[Cell]:
    if not track.spec.is_closed:
        return [
            ("markdown", "## Submit it\n\nAs a file, to upload on the site:"),
            ("code", 'track.write_submission(answers, "my-submission.zip")'),
            ("markdown", f"Or from here, which uses one submission of your quota. {_LOGIN}"),
            ("code", _SUBMIT.format(call=f"submit({name!r}, answers, track=track")),
        ]
    folder, as_script = f"container/{track.name}", bool(track.spec.container.script_image)
    building = "" if as_script else " Build it first, with the first of these commands."
    text = f"This track takes a container, so put your method in `{folder}/main.py`.{building}"
    entry = f"{folder}/main.py" if as_script else "my-method"
    return [
        ("markdown", f"## Submit it\n\n{text}\n\n```sh\n{sending(name, track, '')}\n```"),
        ("markdown", f"Or send it from here, which uses one submission of your quota. {_LOGIN}"),
        ("code", _SUBMIT.format(call=f"submit_image({name!r}, {entry!r}, track=track.name")),
    ]


def notebook(name: str, track: Track[Any]) -> str:
    loading = f'track = datajoust.load(".").track({track.name!r})'
    score = f"Its score: {track.measure.title}; {track.measure.direction}."
    cells = [
        ("markdown", f"# {name}: a first submission\n\nRun this from the kit's folder. {score}"),
        ("code", f"import numpy as np\n\nimport datajoust\n\n{loading}\ntrack.tasks"),
    ]
    if track.spec.entry_kind == "prompt":
        cells += _for_prompts(name, track)
    else:
        cells += _for_answers(track) if has_sample(track) else [("markdown", f"## The task\n\n{track.instructions}")]
        cells += _submitting(name, track)
    by_kind: dict[str, dict[str, Any]] = {"markdown": {}, "code": {"execution_count": None, "outputs": []}}
    document = {
        "cells": [
            {"id": f"cell-{number}", "cell_type": kind, "metadata": {}, "source": source, **by_kind[kind]}
            for number, (kind, source) in enumerate(cells)
        ],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, indent=1) + "\n"
