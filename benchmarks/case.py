"""What a benchmark module hands to the runner."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """One feature at one size, beside its peer.

    The runner calls `ours` and `peer` once to warm up, and then reports each one's best time.
    A callable that returns a `Seconds` reports that in place of its whole duration.
    """

    feature: str
    size: str
    ours: Callable[[], object]
    peer_name: str | None = None
    peer: Callable[[], object] | None = None


class Seconds(float):
    """A time that a case measured itself, to leave out its own setting up."""
