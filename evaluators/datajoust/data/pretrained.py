"""Which pretrained models may be loaded, and the files of each. Only safetensors are read, and no code is run."""

import hashlib
import math
import re
import sys
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from datajoust.core.errors import InvalidChallenge, Problem, Refused, printable, quoted
from datajoust.data.files import FolderFiles

Name = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f]*$")]
Revision = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
DEFAULTS = {
    "audio": "openai/whisper-tiny",
    "images": "facebook/dinov2-small",
    "text": "sentence-transformers/all-MiniLM-L6-v2",
}
_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_NOT_FILES = ["adapter_*"]  # An adapter's settings would send the loader to another model.
# Left to choose, transformers resizes with torchvision wherever that is installed, which gives other pixels.
_PINNED = {"AutoImageProcessor": {"backend": "pil"}}
_allowed: frozenset[str] | None = None


def allow_only(names: Iterable[str] | None) -> None:
    """From now on this process loads only these hub names or folders. `NAME@REVISION` allows one revision alone.

    None lifts the restriction, which is how a process starts.
    """
    global _allowed
    _allowed = None if names is None else frozenset(_canonical(name.strip()) for name in names if name.strip())


def _canonical(entry: str) -> str:
    name, revision = (found[1], found[2]) if (found := re.fullmatch(r"(.+)(@[0-9a-f]{40,64})", entry)) else (entry, "")
    is_folder = Path(name).is_absolute() or name.startswith((".", "~"))
    return (str(Path(name).expanduser().resolve()) if is_folder else name.casefold()) + revision


def why_forbidden(name: str, revision: str) -> str:
    """Empty where the model may be loaded."""
    if _allowed is None or {_canonical(name), f"{_canonical(name)}@{revision}"} & _allowed:
        return ""
    return f"this site does not allow the model {quoted(name)}; its operator can add it to DATAJOUST_ALLOWED_MODELS"


def pin(name: str) -> tuple[str, str]:
    """The name to record for a hub name or a folder, and the revision that it has now."""
    if (folder := Path(name).expanduser()).is_dir():
        require_allowed(name := str(folder.resolve()), "")
        return name, _folder_revision(folder)
    require_allowed(name, "")
    return name, _download(name, None).name


def pinned_parameters(name: str) -> dict[str, Any]:
    """Those of a fixed model that starts from this one."""
    name, revision = pin(name)
    size = sum(path.stat().st_size for path in files_of(name, revision).glob("model*.safetensors"))
    return {"pretrained": name, "revision": revision, "million_weights": math.ceil(size / 4e6)}


def files_of(name: str, revision: str) -> Path:
    """The folder that holds exactly this revision."""
    require_allowed(name, revision)
    if not Path(name).is_absolute():
        folder = _download(name, revision)
    elif not (folder := Path(name)).is_dir():
        raise _unusable(name, "there is no such folder on this machine")
    elif _folder_revision(folder) != revision:
        raise _unusable(name, "its files have changed since the challenge was prepared")
    if not any(folder.glob("model*.safetensors")) or any(folder.glob("adapter_config.json")):
        raise _unusable(name, "it needs whole weights in model.safetensors, since other formats can run code")
    return folder


def require_allowed(name: str, revision: str) -> None:
    if reason := why_forbidden(name, revision):
        raise InvalidChallenge(Problem("model-not-allowed", reason))


def _unusable(name: str, reason: object) -> Refused:
    first_line = printable(str(reason).strip().partition("\n")[0], 300)
    return InvalidChallenge(Problem("pretrained-model", f"the model {quoted(name)} cannot be loaded: {first_line}"))


def _folder_revision(folder: Path) -> str:
    names = sorted({path.relative_to(folder).as_posix() for pattern in _FILES for path in folder.rglob(pattern)})
    hashes = [(name, FolderFiles(folder).sha256(name)) for name in names if not name.startswith(".")]
    return hashlib.sha256(repr(hashes).encode()).hexdigest()


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if revision or not sys.stderr.isatty():
        disable_progress_bars()
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES, ignore_patterns=_NOT_FILES))
    except Exception as error:  # The hub's client raises its own types, its HTTP library's and built-in ones.
        raise _unusable(name, error) from None


def load(name: str, revision: str, reader: str, kind: str = "AutoModel") -> tuple[Any, Any, Path]:
    """The network, what prepares its input, and their folder. `reader` and `kind` name classes of transformers."""
    folder = files_of(name, revision)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        network, found = getattr(transformers, kind).from_pretrained(
            folder, use_safetensors=True, dtype="float32", output_loading_info=True, **safely
        )
        prepare = getattr(transformers, reader).from_pretrained(folder, **safely, **_PINNED.get(reader, {}))
    except (OSError, ValueError, KeyError, TypeError, ImportError, RuntimeError) as error:
        raise _unusable(name, error) from None
    # Weights that a checkpoint lacks are drawn at random. Embedding uses neither of these two.
    if absent := sorted(key for key in found["missing_keys"] if not re.search("pooler|masked_spec_embed", key)):
        raise _unusable(name, f"it lacks weights such as {absent[0]}")
    return network.eval(), prepare, folder


def shortened_whisper(encoder: Any, positions: int) -> Any:
    """Whisper pads every clip to 30 seconds. This copy of its encoder takes 20 ms for each position."""
    (config := deepcopy(encoder.config)).max_source_positions = positions
    weights = encoder.state_dict()
    weights["embed_positions.weight"] = weights["embed_positions.weight"][:positions]
    (short := type(encoder)(config)).load_state_dict(weights)
    return short.eval()
