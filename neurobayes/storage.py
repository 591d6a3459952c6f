"""The save format: a zip of NumPy arrays beside one JSON header, with no pickle."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from neurobayes.errors import InputError

FORMAT_VERSION = 1
_HEADER = "neurobayes.json"

State = dict[str, Any]
PathLike = str | os.PathLike[str]


class Saveable:
    """A model that `save` writes and `neurobayes.load` reads back."""

    def _state(self) -> State:
        """Everything that the model holds, as arrays and JSON values."""
        raise TypeError(f"{type(self).__name__} does not describe its state")

    @classmethod
    def _from_state(cls, state: State) -> Self:
        """The model that `_state` described."""
        raise TypeError(f"{cls.__name__} does not describe its state")

    def save(self, path: PathLike) -> None:
        """Write the model to `path`. An interrupted save leaves any older file whole."""
        state = self._state()
        arrays = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
        header = {
            "version": FORMAT_VERSION,
            "kind": [kind.__name__ for kind in type(self).__mro__ if _is_ours(kind)][0],
            "values": {key: value for key, value in state.items() if key not in arrays},
        }
        text = json.dumps(header, default=lambda value: value.tolist())
        arrays[_HEADER] = np.frombuffer(text.encode(), np.uint8)
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, **arrays)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("neurobayes.")


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a binary file that takes the place of `path` only once it is complete."""
    target = Path(path).resolve()
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()


def read(path: PathLike) -> tuple[str, State]:
    """Return the kind of model in a saved file, and its state."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        with file, np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive[_HEADER].tobytes())
            if header["version"] <= FORMAT_VERSION:
                arrays = {key: archive[key] for key in archive.files if key != _HEADER}
                return header["kind"], header["values"] | arrays
    except MemoryError:
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen kinds of error on damaged bytes
        raise InputError(f"{path} is damaged, or is not a saved neurobayes model") from error
    raise InputError(
        f"{path} has format version {header['version']}, newer than the {FORMAT_VERSION} that "
        "this neurobayes reads: upgrade neurobayes"
    )
