"""The generator of the demo's prompting challenge."""

import json
import os
from importlib.util import find_spec

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HOW_TO_ENABLE = (
    'For the prompting challenge, run "make install-models", or name a chat endpoint in DATAJOUST_GENERATORS.'
)


def offer_local_generator() -> None:
    """In the environment, which the workers inherit. The model is downloaded for the first prompt."""
    if not os.environ.get("DATAJOUST_GENERATORS") and find_spec("torch") and find_spec("transformers"):
        os.environ["DATAJOUST_GENERATORS"] = json.dumps({"chat": {"kind": "transformers", "model": MODEL}})
