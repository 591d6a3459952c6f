"""The stream of `numpy.random.RandomState`, drawn inside kernels.

The emulator takes noise and stochastic rounding from one Mersenne Twister (Matsumoto and
Nishimura, 1998). To give the same spikes we must use up the same numbers, but most of them
cannot change a result, and those are passed over in bulk.

A stream is an array of the generator's 624 words, followed by the position among them.
"""

import numpy as np

from neurobayes.simulators.compiled.program import INT, helper

WORDS = 624
LAG = 397


def stream_of(rng: np.random.RandomState) -> np.ndarray:
    """Return a stream that goes on from where `rng` is."""
    state = rng.get_state(legacy=False)["state"]
    return np.append(state["key"], state["pos"]).astype(np.uint32)


@helper
def _mix(word: int, following: int, lagged: int) -> int:
    joined = (word & 0x80000000) | (following & 0x7FFFFFFF)
    return lagged ^ (joined >> 1) ^ (0x9908B0DF if joined & 1 else 0)


@helper(forceinline=False)
def _renew(stream: np.ndarray) -> None:
    for i in range(WORDS - LAG):
        stream[i] = _mix(stream[i], stream[i + 1], stream[i + LAG])
    for i in range(WORDS - LAG, WORDS - 1):
        stream[i] = _mix(stream[i], stream[i + 1], stream[i - (WORDS - LAG)])
    stream[WORDS - 1] = _mix(stream[WORDS - 1], stream[0], stream[LAG - 1])
    stream[WORDS] = 0


@helper
def _temper(word: int) -> int:
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@helper
def _take(stream: np.ndarray, most: int) -> tuple[int, int]:
    """Use up the next words, at least one and at most `most`; return their start and number."""
    if stream[WORDS] == WORDS:
        _renew(stream)
    start = INT(stream[WORDS])
    taken = min(WORDS - start, most)
    stream[WORDS] = start + taken
    return start, taken


@helper
def uniform(stream: np.ndarray) -> float:
    """Draw as ``rng.rand()`` does."""
    high = _temper(stream[_take(stream, 1)[0]]) >> 5
    low = _temper(stream[_take(stream, 1)[0]]) >> 6
    return (high * 2**26 + low) / 2**53


@helper
def skip_uniforms(stream: np.ndarray, count: int) -> None:
    """Pass over what ``rng.rand(count)`` would draw."""
    words = 2 * count
    while words:
        words -= _take(stream, words)[1]


@helper
def noise_levels(stream: np.ndarray, levels: np.ndarray) -> None:
    """Fill `levels` as ``rng.randint(-127, 128)`` does: from each word's last byte, unless 255."""
    filled = 0
    while filled < levels.size:
        start, taken = _take(stream, levels.size - filled)
        words = stream[start:]
        for i in range(taken):
            byte = _temper(words[i]) & 255
            levels[np.uint64(filled)] = byte - 127
            filled += byte != 255


@helper
def skip_noise_levels(stream: np.ndarray, count: int) -> None:
    """Pass over what `noise_levels` would draw for `count` compartments."""
    while count:
        start, taken = _take(stream, count)
        words = stream[start:]
        for i in range(taken):
            count -= _temper(words[i]) & 255 != 255
