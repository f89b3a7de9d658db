"""What an open leaderboard's script does."""

import base64
import gzip
import html
import json
import re


def news_address(page, **changes):
    address, version = (re.search(f'data-{name}="([^"]+)"', page)[1] for name in ("news", "version"))
    return f"{html.unescape(address)}&version={changes.get('version', version)}"


def rows_in(events):
    """Of each event in this text."""
    found = (json.loads(event) for event in re.findall(r"^data: (.*)", events, re.MULTILINE))
    return [gzip.decompress(base64.b64decode(one["rows"])).decode() for one in found]
