"""Saved models, where a command expects a table."""

import shutil
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from neurobayes import loading, storage
from neurobayes.errors import InputError


def is_model(path: str) -> bool:
    """Whether `path` is a zip of arrays, even one cut short, and so no table or workbook."""
    with suppress(OSError):
        if path != "-" and Path(path).is_file():
            with Path(path).open("rb") as file:
                start = file.read(256)
            return start.startswith(b"PK\x03\x04") and b".npy" in start
    return False


def load(path: str, kind: str) -> Any:
    """The model in `path`, which must be of `kind`."""
    model = loading.load(path)
    if type(model).__name__ != kind:
        raise InputError(f"{path} holds a saved {type(model).__name__}, but this needs a {kind}")
    return model


def save_with(model: storage.Saveable, path: Path, extras: dict[str, np.ndarray]) -> None:
    """Save `model` with more arrays, which `storage.read` returns and `nb.load` passes over."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "model"
        model.save(draft)
        with zipfile.ZipFile(draft, "a") as archive:
            for name, array in extras.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        with draft.open("rb") as source, storage.replacing(path) as target:
            shutil.copyfileobj(source, target)
