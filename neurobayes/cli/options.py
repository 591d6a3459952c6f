"""What the commands' options say, gathered into settings. Importing this costs no time."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Format:
    """What the user says about a table. Whatever is None is worked out from the file.

    `header` is the number of the line with the column names, or 0 if there is none.
    """

    header: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Run:
    """Where a question runs, and where its answer goes."""

    backends: tuple[str, ...]
    seed: int
    compiled: bool
    json: bool
    report: Path | None
    save: Path | None = None
