"""A harvest's zip, read back by the reference implementation of Croissant."""

import io
import warnings
import zipfile

import pytest


def read_back(content, folder):
    """Its dataset and its records. Looking up a name or opening a connection fails the test."""
    import mlcroissant

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(folder)
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        for name in ("socket.getaddrinfo", "socket.socket.connect"):
            patch.setattr(name, lambda *_, **__: pytest.fail("mlcroissant reached for the network"))
        # It uses deprecated parts of rdflib and pandas.
        warnings.filterwarnings("ignore", "ConjunctiveGraph is deprecated|The inplace keyword")
        dataset = mlcroissant.Dataset(folder / "croissant.json")
        records = list(dataset.records("consensus"))
    assert not dataset.metadata.issues.warnings
    return dataset, [{key.removeprefix("consensus/"): _plain(one) for key, one in row.items()} for row in records]


def _plain(value):
    if isinstance(value, bytes):
        return value.decode()
    return [_plain(one) for one in value] if hasattr(value, "__len__") and not isinstance(value, str) else value
