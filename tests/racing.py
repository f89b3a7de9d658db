"""Challenges and entries of the time-to-accuracy benchmark."""

import json

from tests.support import write_selection

SYSTEM = {"version": "v1.0", "author": "Ada", "authorEmail": "ada@example.org", "framework": "PyTorch"}
SYSTEM |= {"model": "ResNet 9", "hardware": "1 V100", "timestamp": "2019-7-22"}
# It reaches 94 at a quarter of an hour, and falls below it again.
LOG = "epoch\thours\ttop1Accuracy\n1\t0.1\t80.5\n2\t0.25\t94\n3\t0.4\t93.2\n4\t0.5\t95\n"


def write_data_only(writer, **settings):
    mode = {"benchmark": "time-to-accuracy", "mode": "data-only", "target": 0.6, "max_examples": 60, "batch": 3}
    write_selection(writer, **mode | settings)


def described(**fields):
    return json.dumps(SYSTEM | fields, indent=1).encode()


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
